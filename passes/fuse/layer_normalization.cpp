#include "graph/build/emitter.h"
#include "passes/fuse/patterns.h"

namespace nncv {
namespace {

/// Takes the weight of the one node that reads the result, if it is of this op, as an input of the normalization.
void take_in(Node& normalization, std::string_view op, int64_t input, const Matcher& graph) {
  const Value result = normalization.outputs[0];
  const Node* next = graph.follower(result, op);
  if (next == nullptr || next->outputs[0].type() != result.type() || !other_operand(*next, result).is_weight()) return;
  normalization.inputs = concat(first(normalization.inputs, input), {other_operand(*next, result)});
  normalization.outputs = next->outputs;
}

std::optional<Node> whole_layer_normalization(const Node& division, const Matcher& graph) {
  const auto found = Standardization::ending_in(division, graph);
  if (!found) return std::nullopt;
  const Value& x = found->x;
  const int64_t axis = x.rank() - std::ssize(found->axes);
  if (!is_float(x.dtype()) || found->axes != iota(axis, x.rank())) return std::nullopt;
  Node normalization{.dialect = division.dialect,
                     .op = "LayerNormalization",
                     .inputs = {x, scalar(x.dtype(), 1)},
                     .outputs = division.outputs,
                     .attributes = {{"axis", axis}, {"epsilon", found->epsilon}, {"stash_type", 1}},
                     .origin = division.origin};
  take_in(normalization, "Mul", 1, graph);
  take_in(normalization, "Add", 2, graph);
  return normalization;
}

}  // namespace

Graph with_whole_layer_normalizations(Graph segment) { return fused(std::move(segment), whole_layer_normalization); }

}  // namespace nncv
