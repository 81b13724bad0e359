// Which variables flow into and out of blocks.
#include <ranges>

#include "converters/paddle/lower/blocks.h"
#include "graph/walk.h"

namespace nncv::paddle {
namespace {

Values needed_by(const Node& node) {
  Values needed = node.inputs;
  for (const Subgraph& subgraph : node.subgraphs) needed = concat(needed, paddle::needed_by(*subgraph.graph));
  return needed;
}

// The slots that grow here are the last ones.
void carry_state(Node& node, const ValueSet& live) {
  const bool loops = node.op == "while";
  const Values needed = loops ? paddle::needed_by(*node.subgraphs[0].graph) : Values();
  const ValueSet next_round(needed.begin(), needed.end());
  ValueSet given(node.outputs.begin(), node.outputs.end());
  Values carried;
  for (const Subgraph& subgraph : node.subgraphs)
    for (const Value& value : written_by(*subgraph.graph))
      if ((live.contains(value) || next_round.contains(value)) && given.insert(value).second) carried.push_back(value);

  for (Subgraph& subgraph : node.subgraphs) {
    Graph body = *subgraph.graph;
    if (loops) body.inputs = concat(body.inputs, carried);
    body.outputs = concat(body.outputs, carried);
    subgraph.graph = std::make_shared<Graph>(with_explicit_state(std::move(body)));
  }
  node.outputs = concat(node.outputs, carried);
  node.output_slots = {{"Out", std::ssize(node.outputs)}};
  if (!loops) return;
  node.inputs = concat(node.inputs, carried);
  node.input_slots.back().count += std::ssize(carried);
}

}  // namespace

Value placeholder(Emitter& op, const Type& type) {
  const auto extent = [](const Dim& size) { return size.is_constant() ? size : 0; };
  return op.full(mapped(type.shape.value_or(Shape{}), extent), type.dtype, 0);
}

Values needed_by(const Graph& graph) {
  ValueSet seen(graph.inputs.begin(), graph.inputs.end());
  Values needed;
  const auto read = [&](const Values& values) {
    for (const Value& value : values)
      if (value && seen.insert(value).second) needed.push_back(value);
  };
  for (const Node& node : graph.nodes) {
    read(needed_by(node));
    seen.insert(node.outputs.begin(), node.outputs.end());
  }
  read(graph.outputs);
  return needed;
}

Values written_by(const Graph& graph) {
  Values written;
  for_each_node(
      graph, [&](const Node& node) { std::ranges::remove_copy(node.outputs, std::back_inserter(written), Value()); });
  return written;
}

Graph with_explicit_state(Graph graph) {
  ValueSet live(graph.outputs.begin(), graph.outputs.end());
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (!node.subgraphs.empty() && (node.op == "if" || node.op == "while")) carry_state(node, live);
    for (const Value& output : node.outputs) live.erase(output);
    for (const Value& input : needed_by(node)) live.insert(input);
  }
  return graph;
}

}  // namespace nncv::paddle
