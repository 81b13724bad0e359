#include "passes/quantize/placement.h"

#include <ranges>

#include "graph/ops/properties.h"

namespace nncv::quantizing {
namespace {

bool picks_elements(const Node& node) {
  return has_trait(node, Trait::keeps_elements) || (node.op == "MaxPool" && node.outputs.size() == 1);
}

/// The operands that a node can take as bytes, to give bytes. None if it cannot.
Values byte_operands(const Node& node) {
  constexpr std::array combiners = {"Add", "AveragePool", "Concat", "GlobalAveragePool"};
  if (picks_elements(node)) return {node.inputs[0]};
  return std::ranges::contains(combiners, node.op) ? node.inputs : Values();
}

/// A Relu or a Clip only narrows the range of the bytes.
Value activated_result(const Node& node, const Uses& uses) {
  const Node* next = picks_elements(node) ? nullptr : uses.only_reader(node.outputs[0]);
  const bool clips = next != nullptr && (next->op == "Relu" || next->op == "Clip") &&
                     std::ranges::all_of(drop(next->reads(), 1), &Value::is_weight);
  return (clips ? next : &node)->outputs[0];
}

}  // namespace

ValueSet results_in_bytes(const Graph& graph, const HashSet<const Node*>& integer_layers) {
  const Uses uses(graph);
  ValueSet possible, wanted, results;
  for (const Node& node : graph.nodes) {
    const Values operands = byte_operands(node);
    const bool convolves = node.op == "Conv" && integer_layers.contains(&node);
    if (convolves ||
        (!operands.empty() && std::ranges::all_of(operands, [&](const Value& one) { return possible.contains(one); })))
      if (const Value result = activated_result(node, uses); !std::ranges::contains(graph.outputs, result))
        possible.insert(result);
  }

  for (const Node& node : graph.nodes | std::views::reverse) {
    for (const Subgraph& subgraph : node.subgraphs)
      for (const Value& inner : results_in_bytes(*subgraph.graph, integer_layers)) results.insert(inner);
    const bool multiplies = integer_layers.contains(&node);
    const Values operands = multiplies ? Values{node.inputs[0]} : byte_operands(node);
    if (operands.empty()) continue;
    const Value result = activated_result(node, uses);
    const bool gives_bytes = possible.contains(result) && (multiplies || wanted.contains(result));
    if (gives_bytes) results.insert(result);
    if (gives_bytes || multiplies) wanted.insert(operands.begin(), operands.end());
  }
  return results;
}

Value source_of_range(Value value, const Uses& uses) {
  for (const Node* writer = uses.writer(value); writer != nullptr && picks_elements(*writer);
       writer = uses.writer(value))
    value = writer->inputs[0];
  return value;
}

}  // namespace nncv::quantizing
