#include "graph/ops/properties.h"

#include "graph/ops/op.h"
#include "graph/walk.h"

namespace nncv {

bool has_trait(const Node& node, Trait trait) {
  const Op* op = node.dialect == core_dialect ? find_op(node.op) : nullptr;
  return op != nullptr && op->has(trait);
}

bool has_trait(const Graph& graph, Trait trait) {
  bool found = false;
  for_each_node(graph, [&](const Node& node) { found |= has_trait(node, trait); });
  return found;
}

bool has_effect(const Node& node) {
  const Op* op = node.dialect == core_dialect ? find_op(node.op) : nullptr;
  return (op != nullptr && op->has_effect()) || std::ranges::any_of(node.subgraphs, [](const Subgraph& inner) {
           return std::ranges::any_of(inner.graph->nodes, has_effect);
         });
}

bool is_carried(const Node& node) { return node.dialect != core_dialect && node.op.contains("::"); }

bool is_exact(const Node& node) {
  using enum Trait;
  return std::ranges::any_of(std::array{exact, moves_data, keeps_elements, reads_shape_only},
                             [&](Trait trait) { return has_trait(node, trait); });
}

Kinks kinks_of(const Node& node) {
  const auto kinks = find_op(node.op)->kinks;
  return kinks == nullptr ? Kinks() : kinks(node);
}

Ints mixed_axes(const Node& node) { return find_op(node.op)->mixes(node); }

std::optional<Ints> reduced_axes(const Node& node) {
  if (node.input(1) && node.input(1).known() == nullptr) return std::nullopt;
  return mixed_axes(node);
}

Dim multiply_adds(const Node& node) {
  const auto count = find_op(node.op)->multiply_adds;
  if (count == nullptr) return 0;
  const bool has_shapes = std::ranges::all_of(concat(node.reads(), first(node.outputs, 1)), &Value::has_shape);
  return has_shapes ? count(node) : Dim::unknown();
}

}  // namespace nncv
