#include "converters/paddle/raise/raise.h"

#include "converters/decompose/decompose.h"
#include "converters/paddle/raise/spelling.h"
#include "formats/paddle/write.h"
#include "graph/names.h"
#include "graph/walk.h"
#include "runner/passes.h"

namespace nncv::paddle {
namespace {

std::optional<std::string> objection(const Node& node) try {
  spell(node);
  return std::nullopt;
} catch (const Error& error) {
  return error.what();
}

Graph spell_graph(const Graph& core) {
  Graph graph{core.name, core.inputs, core.outputs};
  ValueSet written;
  for (const Node& core_node : core.nodes) {
    for (Node& node : spell(core_node)) {
      for (Subgraph& subgraph : node.subgraphs) subgraph.graph = std::make_shared<Graph>(spell_graph(*subgraph.graph));
      node.captures = captures_of(node.subgraphs);
      written.insert(node.outputs.begin(), node.outputs.end());
      graph.nodes.push_back(std::move(node));
    }
  }
  // Each output comes from an op of its own, so that handing them on in any order is safe.
  for (Value& output : graph.outputs) {
    if (written.erase(output) > 0 && !output.is_weight()) continue;
    const Value source = std::exchange(output, Value(output.name(), output.type()));
    std::ranges::move(spell({std::string(core_dialect), "Identity", {source}, {output}}),
                      std::back_inserter(graph.nodes));
  }
  prune(graph);
  return graph;
}

Graph raised(const Graph& core, const ConvertOptions& options) {
  if (options.opset != 0) fail(code::usage, "--opset is for ONNX");
  for (const Value& value : concat(core.inputs, core.outputs)) check_type(value);
  return spell_graph(decompose_for(with_constants_folded(core), objection, "Paddle"));
}

Model named_model(std::string format, Graph graph) {
  graph.weights = weights_of(graph);
  Graph with_reserved = graph;
  with_reserved.inputs = concat({Value("feed", {}), Value("fetch", {})}, graph.inputs);
  const ValueNames names(with_reserved);
  const auto name = [&](const Values& values) {
    for (const Value& value : values)
      if (value) value.set_name(names(value));
  };
  name(concat(graph.inputs, graph.weights));
  for_each_node(graph, [&](const Node& node) { name(node.outputs); });
  return {std::move(format), std::move(graph)};
}

}  // namespace

Model raise(const Graph& core, const Model&, const ConvertOptions& options) {
  return named_model("pdmodel", with_blocks(raised(core, options)));
}

Model raise_pir(const Graph& core, const Model&, const ConvertOptions& options) {
  Model model = named_model("pir", as_pir(raised(core, options)));
  for (Node& node : model.graph.nodes)
    if (node.op == "fetch") set_attribute(node.attributes, Setting("name", node.outputs[0].name()));
  return model;
}

}  // namespace nncv::paddle
