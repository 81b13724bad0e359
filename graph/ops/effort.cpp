#include "graph/ops/effort.h"

#include "graph/base/limits.h"

namespace nncv {
namespace {

double places_in(const Shape& shape) {
  double count = 1;
  for (const Dim& size : shape) count *= size.is_constant() ? std::max<int64_t>(size.value(), 1) : 1;
  return count;
}

double places_of(const Value& value) { return value && value.has_shape() ? places_in(value.shape()) : 1; }

double steps_of(const Node& node) {
  if (node.op == "RoiAlign") return HUGE_VAL;  // The regions say how many samples it takes.
  if (node.op == "Einsum") return std::ranges::fold_left(mapped(node.inputs, places_of), 1.0, std::multiplies{});
  const double largest =
      std::ranges::fold_left(mapped(concat(node.inputs, node.outputs), places_of), 1.0, std::ranges::max);
  return largest * places_in(to_shape(AttributeReader(node.attributes).integers("kernel_shape", {})));
}

}  // namespace

bool is_quick(const Node& node) { return steps_of(node) <= limits::folding_steps; }

}  // namespace nncv
