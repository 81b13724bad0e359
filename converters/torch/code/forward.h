#pragma once

#include "converters/torch/code/script.h"

namespace nncv::torch {

/// A module's `forward`. Its members have their names already.
struct Forward {
  Ints parameters, results;
  std::vector<Line> lines;
  /// The shapes that are worth a comment, by variable.
  std::map<int64_t, std::string> shapes = {};
};

/// As a person would write it: what is used once is written where it is used, and a name serves again once it is free.
std::string text_of(Forward forward, const std::vector<Variable>& variables);

}  // namespace nncv::torch
