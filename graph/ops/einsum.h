#pragma once

#include <string>

#include "graph/sizes/shape.h"

namespace nncv::ops {

/// An Einsum's equation, as a label for each axis. A letter is its character code; the axes that an ellipsis stands for
/// count back from -1.
struct Equation {
  std::vector<Ints> inputs;
  Ints output;
  /// The labels that the output lacks.
  Ints summed;
};

Equation parse_equation(std::string text, const Ints& input_ranks);

}  // namespace nncv::ops
