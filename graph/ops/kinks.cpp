#include "graph/ops/kinks.h"

namespace nncv::kinks {

Kinks at(const Node& node, const Reals& levels) {
  return mapped(levels, [&](double level) {
    return Kink{node.inputs[0], Value::weight("", Tensor::scalar(DType::float64, level))};
  });
}

Kinks at_zero(const Node& node) { return at(node, {0}); }

Kinks at_operands(const Node& node) {
  Kinks found;
  for (const Value& other : drop(node.inputs, 1))
    if (other) found.emplace_back(node.inputs[0], other);
  return found;
}

Kink among(const Node& node, const Tensor& levels) { return {node.inputs[0], Value::weight("", levels)}; }

}  // namespace nncv::kinks
