// Which values are one tensor in the file, and which are two.
#include "converters/tflite/raise/stages.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

// No runtime lacks RESHAPE, but only CAST needs no shape.
Node copying(const Value& from, const Value& to) {
  return from.type().is_fixed() ? make_node("RESHAPE", {from, int32_list(from.extents())}, {to})
                                : make_node("CAST", {from}, {to});
}

bool works_in_place(const Node* node) {
  return node != nullptr && is_among(node->op, {"ADD", "DIV", "MUL", "SOFTMAX", "SUB"});
}

// LiteRT has a reshape share its input's memory, and an op write over an input that nothing else reads. To tell that,
// it looks at the first and the last tensor in that memory, but at none between them.
bool lets_its_input_be_overwritten(const Node& node, const Uses& uses) {
  return node.op == "RESHAPE" && uses.count(node.inputs[0]) > 1 && works_in_place(uses.writer(node.inputs[0])) &&
         works_in_place(uses.only_reader(node.outputs[0]));
}

Values unnamed_like(const Values& values) {
  return mapped(values, [](const Value& value) { return Value("", value.type()); });
}

/// The graph, with these values as further inputs.
Graph closed_over(Graph graph, const Values& captures) {
  const Values inputs = unnamed_like(captures);
  ValueMap<Value> substitutes;
  for (const auto [outer, inner] : std::views::zip(captures, inputs)) substitutes[outer] = inner;
  substitute(graph, substitutes);
  graph.inputs = concat(graph.inputs, inputs);
  return graph;
}

}  // namespace

void drop_aliases(Graph& graph) {
  ValueMap<Value> sources;
  for (const Node& node : graph.nodes)
    if (node.op == alias)
      sources[node.outputs[0]] = Value(sources.contains(node.inputs[0]) ? sources.at(node.inputs[0]) : node.inputs[0]);
  for (const auto& [own, source] : sources)
    if (source.name().empty() && !source.is_weight()) source.set_name(own.name());
  substitute(graph, sources);
  prune(graph);
}

void settle_reshapes(Graph& graph) {
  ValueMap<Value> origins;
  for (Node& node : graph.nodes) {
    if (node.op != "RESHAPE") continue;
    if (origins.contains(node.inputs[0])) node.inputs[0] = origins.at(node.inputs[0]);
    origins[node.outputs[0]] = node.inputs[0];
    if (node.inputs[0].type().is_fixed() && node.inputs[0].type() == node.outputs[0].type())
      node = make_node(alias, {node.inputs[0]}, node.outputs);
  }
  drop_aliases(graph);

  const Uses uses(graph);
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    nodes.push_back(node);
    if (!lets_its_input_be_overwritten(node, uses)) continue;
    const Value shared = nodes.back().outputs[0] = Value("", node.outputs[0].type());
    nodes.push_back(make_node(shared.has_shape() && shared.rank() > 0 ? "CONCATENATION" : "CAST", {shared},
                              node.outputs, node.attributes));
    nodes.back().origin = node.origin;
  }
  graph.nodes = std::move(nodes);
}

void separate_tensors(Graph& graph, const Values& ports) {
  ValueMap<Quantization> meanings;
  ValueSet unclaimed;
  for (Node& node : std::exchange(graph.nodes, {})) {
    const AttributeReader attributes(node.attributes);
    if (const auto how = Quantization::of(attributes, Quantization::Side::input, 0);
        how && meanings.try_emplace(node.inputs[0], *how).first->second != *how) {
      const Value shared = std::exchange(node.inputs[0], Value("", node.inputs[0].type()));
      graph.nodes.push_back(copying(shared, node.inputs[0]));
    }
    if (const auto how = Quantization::of(attributes, Quantization::Side::output, 0))
      meanings.emplace(node.outputs[0], *how);
    unclaimed.insert(node.outputs.begin(), node.outputs.end());
    graph.nodes.push_back(std::move(node));
  }
  for (const auto [output, port] : std::views::zip(graph.outputs, ports)) {
    if (unclaimed.erase(output) == 0) {
      const Value source = std::exchange(output, Value("", port.type()));
      graph.nodes.push_back(copying(source, output));
    }
    output.set_name(port.name());
  }
}

void pass_captures(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.subgraphs.empty()) continue;
    const Values captures = captures_of(node.subgraphs);
    node.inputs = concat(node.inputs, captures);
    node.captures.clear();
    for (Subgraph& subgraph : node.subgraphs) {
      Graph closed = closed_over(*subgraph.graph, captures);
      if (node.op == "WHILE") {
        closed.inputs = inserted(closed.inputs, 0, Value("", node.inputs[0].type()));
        closed.outputs = concat(closed.outputs, last(closed.inputs, std::ssize(captures)));
      }
      subgraph.graph = std::make_shared<const Graph>(std::move(closed));
    }
    if (node.op != "WHILE") continue;
    node.outputs = concat(node.outputs, unnamed_like(captures));
    Graph condition{"condition", unnamed_like(node.subgraphs[0].graph->inputs), unnamed_like(first(node.inputs, 1))};
    condition.nodes = {copying(condition.inputs[0], condition.outputs[0])};
    node.subgraphs.emplace_back("condition", std::make_shared<const Graph>(std::move(condition)));
  }
}

}  // namespace nncv::tflite
