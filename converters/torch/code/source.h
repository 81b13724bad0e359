#pragma once

#include "converters/torch/code/script.h"

namespace nncv::torch {

struct Source {
  std::string text;
  /// By the keys of the model's `state_dict`.
  std::vector<Stored> state;
};

/// A whole file, with a class for each block that repeats. `description` is its docstring's second paragraph.
Source source_of(Script script, const Texts& description);

}  // namespace nncv::torch
