#pragma once

#include <span>

#include "graph/tensors/dtype.h"

namespace nncv::onnx {

/// An attribute that became an input. Lowering reads this one way, and raising the other.
struct MovedOperand {
  enum class Form { integers, integer, reals, like_input };

  std::string_view op;
  /// The first opset in which it is an input.
  int64_t since;
  std::string_view attribute;
  int64_t position;
  Form form;
};

/// Those of an op that are still attributes at an opset.
std::vector<MovedOperand> moved_operands(std::string_view op, int64_t opset);

}  // namespace nncv::onnx
