#include "graph/emitter.h"
#include "runner/cuda/passes.h"
#include "runner/patterns.h"

namespace nncv::cuda {
namespace {

std::optional<Node> normalization_for(const Node& division, const Uses& uses) {
  const auto found = Standardization::ending_in(division, uses);
  if (!found) return std::nullopt;
  const Value& x = found->x;
  const int64_t axis = x.rank() - std::ssize(found->axes);
  if (!is_float(x.dtype()) || !std::ranges::is_permutation(found->axes, iota(axis, x.rank()))) return std::nullopt;
  return Node{.dialect = division.dialect,
              .op = "LayerNormalization",
              .inputs = {x, scalar(x.dtype(), 1)},
              .outputs = division.outputs,
              .attributes = {{"axis", axis}, {"epsilon", found->epsilon}, {"stash_type", 1}},
              .origin = division.origin};
}

/// Takes the weight of the one node that reads the result, if it is of this op, as an input of the normalization.
const Node* take_in(Node& normalization, std::string_view op, int64_t input, const Uses& uses) {
  const Value result = normalization.outputs[0];
  const Node* next = uses.only_reader(result);
  if (next == nullptr || next->op != op || next->outputs[0].type() != result.type()) return nullptr;
  const Value& operand = next->inputs[next->inputs[0] == result ? 1 : 0];
  if (!operand.is_weight()) return nullptr;
  normalization.inputs = concat(first(normalization.inputs, input), {operand});
  normalization.outputs = next->outputs;
  return next;
}

}  // namespace

Graph fuse_layer_normalizations(Graph segment) {
  const Uses uses(segment);
  std::vector<Node> nodes;
  HashSet<const Node*> taken;
  for (const Node& node : segment.nodes) {
    if (taken.contains(&node)) continue;
    std::optional<Node> fused = normalization_for(node, uses);
    if (fused) {
      taken.insert(take_in(*fused, "Mul", 1, uses));
      taken.insert(take_in(*fused, "Add", 2, uses));
    }
    nodes.push_back(fused.value_or(node));
  }
  segment.nodes = std::move(nodes);
  prune(segment);
  return segment;
}

}  // namespace nncv::cuda
