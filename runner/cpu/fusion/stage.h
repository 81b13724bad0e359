#pragma once

#include "runner/cpu/fusion/epilogue.h"

namespace nncv::cpu {

/// A kernel on channels-last images that can also give some rows of one alone.
struct Stage {
  std::string engine;
  Value input;
  /// The input as the kernel reads it.
  View x;
  Epilogue epilogue;
  /// What else it reads.
  Views weights;
  /// Output row r needs `span` input rows from r * stride - pad on.
  int64_t span, stride, pad;

  std::function<void(const Epilogue&)> run_whole = {};
  /// The target is that of the first of these rows. Empty where the kernel cannot do this.
  std::function<void(const float* image, int64_t begin, int64_t end, const Target& target)> run_rows = {};
};

}  // namespace nncv::cpu
