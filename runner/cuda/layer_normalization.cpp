#include "graph/emitter.h"
#include "graph/walk.h"
#include "runner/cuda/passes.h"

namespace nncv::cuda {
namespace {

std::optional<double> number_in(const Value& value) {
  if (!value.is_weight() || value.known()->count() != 1) return std::nullopt;
  return value.known()->real();
}

bool is_mean_of_rows(const Node* node) {
  if (node == nullptr || !node->input(1) || !node->inputs[1].is_weight()) return false;
  const Ints axes = normalize_axes(node->inputs[1].known()->integers(), node->inputs[0].rank());
  return axes == Ints{node->inputs[0].rank() - 1} && AttributeReader(node->attributes).flag("keepdims");
}

bool is_square(const Node* node) {
  if (node == nullptr) return false;
  return node->op == "Mul" ? node->inputs[0] == node->inputs[1] : number_in(node->inputs[1]) == 2;
}

/// The node that does what `(x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon)` does, if that ends in this division.
std::optional<Node> normalization_for(const Node& division, const Uses& uses) {
  const auto source = [&](const Node* node, int64_t input, std::string_view op) -> const Node* {
    const Node* writer = node != nullptr ? uses.writer(node->inputs[input]) : nullptr;
    return writer != nullptr && writer->op == op ? writer : nullptr;
  };
  const Node* centred = source(&division, 0, "Sub");
  const Node* mean = source(centred, 1, "ReduceMean");
  const Node* sum = source(source(&division, 1, "Sqrt"), 0, "Add");
  const Node* variance = source(sum, 0, "ReduceMean");
  const Node* square = source(variance, 0, "Pow") != nullptr ? source(variance, 0, "Pow") : source(variance, 0, "Mul");
  if (!is_mean_of_rows(mean) || !is_mean_of_rows(variance) || !is_square(square)) return std::nullopt;

  const Value& x = centred->inputs[0];
  const std::optional<double> epsilon = number_in(sum->inputs[1]);
  if (!epsilon || mean->inputs[0] != x || square->inputs[0] != centred->outputs[0]) return std::nullopt;
  if (!is_float(x.dtype()) || division.outputs[0].type() != x.type()) return std::nullopt;
  return Node{.dialect = division.dialect,
              .op = "LayerNormalization",
              .inputs = {x, scalar(x.dtype(), 1)},
              .outputs = division.outputs,
              .attributes = {{"axis", x.rank() - 1}, {"epsilon", *epsilon}, {"stash_type", 1}},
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

// The nodes before the division stay if something else reads them.
Graph fuse_layer_normalizations(Graph segment) {
  const Uses uses(segment);
  std::vector<Node> nodes;
  std::unordered_set<const Node*> taken;
  for (const Node& node : segment.nodes) {
    if (taken.contains(&node)) continue;
    std::optional<Node> fused = node.op == "Div" ? normalization_for(node, uses) : std::nullopt;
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
