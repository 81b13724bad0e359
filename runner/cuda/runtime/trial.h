#pragma once

#include "runner/cuda/runtime/samples.h"
#include "runner/cuda/runtime/storage.h"

namespace nncv::cuda {

/// Tries routines for an operation on noise. What a library says of them is not enough: most keep NaN without promising
/// it, and a few beside them do not.
class Trial {
 public:
  Trial(Device& device, Storage& storage, const Operation& operation);

  /// One that takes far longer than `to_beat` is run only twice.
  double milliseconds_of(const Routine& routine, double to_beat);
  /// Throws unless the result is as exact as was asked, and has its NaN.
  void check(const Routine& routine);

 private:
  Arguments arguments_for(const Routine& routine);

  Device& device_;
  Storage& storage_;
  Operation operation_;
  Operands operands_;
  Memory memory_, workspace_;
  int64_t workspace_bytes_ = 0;
};

}  // namespace nncv::cuda
