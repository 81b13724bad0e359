#include "converters/paddle/raise/raise.h"

#include "converters/paddle/raise/raiser.h"
#include "formats/paddle/write.h"
#include "graph/names.h"
#include "graph/walk.h"
#include "passes/decompose/decompose.h"
#include "passes/empty_tensors.h"
#include "passes/fold_constants.h"
#include "passes/sequences.h"
#include "passes/ties.h"

namespace nncv::paddle {
namespace {

// Paddle's passes know a pair only if no casts of the levels stand between its halves.
Graph with_quantized_pairs_joined(Graph graph) {
  ValueMap<Value> levels;
  for (Node& node : graph.nodes) {
    if (node.op == "quantize_linear") levels[node.outputs[0]] = node.outputs[0];
    if (node.inputs.empty() || !levels.contains(node.inputs[0])) continue;
    const Value source = levels.at(node.inputs[0]);
    if (node.op == "cast" && node.outputs[0].dtype() != DType::boolean && node.outputs[0].dtype() != DType::uint8)
      levels[node.outputs[0]] = source;
    if (node.op == "dequantize_linear") node.inputs[0] = source;
  }
  prune(graph);
  return graph;
}

Graph raise_graph(const Graph& core) {
  Graph graph{core.name, core.inputs, core.outputs};
  ValueSet written;
  for (const Node& core_node : core.nodes) {
    for (Node& node : raise_node(core_node)) {
      for (Subgraph& subgraph : node.subgraphs) subgraph.graph = std::make_shared<Graph>(raise_graph(*subgraph.graph));
      node.captures = captures_of(node.subgraphs);
      written.insert(node.outputs.begin(), node.outputs.end());
      graph.nodes.push_back(std::move(node));
    }
  }
  // Each output comes from an op of its own, so that handing them on in any order is safe.
  for (Value& output : graph.outputs) {
    if (written.erase(output) > 0 && !output.is_weight()) continue;
    const Value source = std::exchange(output, Value(output.name(), output.type()));
    std::ranges::move(raise_node({std::string(core_dialect), "Identity", {source}, {output}}),
                      std::back_inserter(graph.nodes));
  }
  prune(graph);
  return graph;
}

bool holds_only(const Value& list, int64_t least, int64_t most) {
  return list.known() != nullptr &&
         std::ranges::all_of(list.known()->integers(), [&](int64_t k) { return k >= least && k <= most; });
}

// Paddle 2 takes an empty tensor only in the ops that do no arithmetic on its shape. A slice's ends must not cross.
bool is_fragile_in_paddle_2(const Node& node) {
  constexpr std::array sturdy{"Cast",    "ConstantOfShape", "Flatten", "Identity", "NonMaxSuppression",
                              "NonZero", "Range",           "Reshape", "Transpose"};
  const bool cuts_once = node.op == "Slice" && (!node.input(4) || holds_only(node.input(4), 1, 1)) &&
                         (holds_only(node.input(1), 0, 0) || holds_only(node.input(2), INT32_MAX, INT64_MAX));
  return !cuts_once && !has_trait(node, Trait::reads_shape_only) && !std::ranges::contains(sturdy, node.op);
}

// Paddle 3 takes more of them. It loses the shape of one that comes out of a branch, and the name of a constant one.
bool is_fragile_in_paddle_3(const Node& node) { return node.op.starts_with("Scatter"); }

// Paddle 3's predictor drops a quantizing pair, and its rounding with it, so there the arithmetic is spelled out.
void raise_for_paddle_3(const Node& node) {
  require(node.op != "QuantizeLinear" && node.op != "DequantizeLinear", "there is no " + node.op);
  require(node.op != "Resize" || product(node.outputs[0].shape()) != 0, "there is no Resize to a size of 0");
  raise_node(node);
}

struct Generation {
  std::function<void(const Node&)> try_raising;
  bool (*is_fragile)(const Node&);
};

// Paddle's softmax gives no less than e^-64, which a logarithm or a division would bring to light.
Graph with_sensitive_softmaxes_spelled_out(const Graph& core) {
  ValueSet magnified, softmaxes;
  for_each_node(core, [&](const Node& node) {
    if (node.op == "Softmax") softmaxes.insert(node.outputs[0]);
    if (node.op == "Log" || node.op == "Reciprocal" || node.op == "Pow" || node.op == "Div") {
      const Value operand = node.inputs[node.op == "Div" ? 1 : 0];
      if (softmaxes.contains(operand)) magnified.insert(operand);
    }
  });
  if (magnified.empty()) return core;
  return rewrite(core, [&](Lowering& op) {
    if (!magnified.contains(op.node().outputs[0])) return op.copy();
    op.set_output(0, op.emit("Exp", {op.emit("LogSoftmax", op.inputs(), op.node().attributes)}));
  });
}

Graph raised(const Graph& core, const Model& source, const Generation& generation) {
  for (const Value& value : concat(core.inputs, core.outputs)) check_type(value);
  // A program that comes from Paddle has always had its softmax.
  const bool is_native = source.format == "pdmodel" || source.format == "pir";
  const Graph prepared =
      with_constants_folded(with_ties_settled(is_native ? core : with_sensitive_softmaxes_spelled_out(core)));
  return raise_graph(with_empty_work_skipped(
      decompose_for(with_sequences_as_matrices(prepared), generation.try_raising, "Paddle", skip_empty_work),
      generation.is_fragile));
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

Model raise(const Graph& core, const Model& source, const RaiseOptions&) {
  return named_model(
      "pdmodel", with_blocks(with_quantized_pairs_joined(raised(core, source, {raise_node, is_fragile_in_paddle_2}))));
}

Model raise_pir(const Graph& core, const Model& source, const RaiseOptions&) {
  Model model = named_model(
      "pir", as_pir(raised(with_empty_outputs_computed(core), source, {raise_for_paddle_3, is_fragile_in_paddle_3})));
  for (Node& node : model.graph.nodes)
    if (node.op == "fetch") set_attribute(node.attributes, Setting("name", node.outputs[0].name()));
  return model;
}

}  // namespace nncv::paddle
