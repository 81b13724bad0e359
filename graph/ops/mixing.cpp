#include "graph/ops/mixing.h"

namespace nncv::mixes {
namespace {

Ints from_axis(const Node& node, int64_t axis) {
  const int64_t rank = node.inputs[0].rank();
  return iota(std::clamp<int64_t>(axis < 0 ? rank + axis : axis, 0, rank), rank);
}

}  // namespace

Ints nothing(const Node& /*node*/) { return {}; }
Ints all_axes(const Node& node) { return from_axis(node, 0); }
Ints all_but_first(const Node& node) { return from_axis(node, 1); }
Ints spatial_axes(const Node& node) { return from_axis(node, 2); }
Ints last_axis(const Node& node) { return from_axis(node, -1); }
Ints last_two_axes(const Node& node) { return from_axis(node, -2); }

Ints its_axis(const Node& node) {
  const AttributeReader attributes(node.attributes);
  return attributes.has("axis") ? first(from_axis(node, attributes.integer("axis")), 1) : all_axes(node);
}

Ints listed_axes(const Node& node) {
  const Tensor* listed = node.input(1).known();
  if (listed == nullptr) return all_axes(node);
  Ints axes = normalize_axes(listed->integers(), node.inputs[0].rank());
  std::ranges::sort(axes);
  return axes;
}

}  // namespace nncv::mixes
