// Common subexpression elimination.
#include "graph/ops/properties.h"
#include "passes/simplify/rules.h"

namespace nncv::simplifying {
namespace {

std::string key_of_operand(const Value& value) {
  if (!value || !value.is_weight() || value.known()->count() > Value::small || value.dtype() == DType::string)
    return fmt::format("{};", value.identity());
  return fmt::format("{}{};", value.type(), value.known()->bytes());
}

/// Two values that hold the same sizes are the same, however they were computed.
std::optional<Shape> sizes_given_by(const Node& node) {
  return node.outputs.size() == 1 && is_integer(node.outputs[0].dtype()) ? node.outputs[0].elements() : std::nullopt;
}

std::string key_of_work(const Node& node) {
  if (const auto sizes = sizes_given_by(node))
    return fmt::format("{}{}", node.outputs[0].type(), mapped(*sizes, &Dim::key));
  Texts operands = mapped(node.inputs, key_of_operand);
  if (node.op == "Add" || node.op == "Mul") std::ranges::sort(operands);
  return fmt::format("{} {} {}", node.op, node.outputs.size(), fmt::join(operands, ""));
}

ValueMap<Value> earlier_twins(Graph& graph) {
  const ValueSet outputs(graph.outputs.begin(), graph.outputs.end());
  HashMap<std::string, std::vector<const Node*>> seen;
  ValueMap<Value> twins;
  for (Node& node : graph.nodes) {
    for (Value& input : node.inputs)
      if (const auto found = twins.find(input); found != twins.end()) input = found->second;
    if (has_effect(node) || is_carried(node) || !node.subgraphs.empty() || node.outputs.empty()) continue;

    std::vector<const Node*>& alike = seen[key_of_work(node)];
    const auto twin = std::ranges::find_if(
        alike, [&](const Node* other) { return other->attributes == node.attributes || sizes_given_by(node); });
    if (twin == alike.end() ||
        std::ranges::any_of(node.outputs, [&](const Value& one) { return outputs.contains(one); })) {
      alike.push_back(&node);
      continue;
    }
    for (const auto& [later, earlier] : std::views::zip(node.outputs, (*twin)->outputs)) twins[later] = earlier;
  }
  return twins;
}

}  // namespace

Graph without_repetitions(Graph graph) {
  change_each_graph(graph, [](Graph& one) {
    substitute(one, earlier_twins(one));
    prune(one, has_effect);
  });
  return graph;
}

}  // namespace nncv::simplifying
