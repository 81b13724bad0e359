// A subgraph captures nothing: all that it reads is passed in.
#include "converters/tflite/lower/families.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

void expect_to_take(const Graph& graph, const Values& operands) {
  if (graph.inputs.size() != operands.size() || std::ranges::contains(operands, Value()))
    fail(code::wrong_arity, "a subgraph takes {} inputs, but gets {}", graph.inputs.size(), operands.size());
}

/// The graph, reading these values in place of its inputs.
Graph applied_to(Graph graph, const Values& operands) {
  expect_to_take(graph, operands);
  ValueMap<Value> substitutes;
  for (const auto [input, operand] : std::views::zip(graph.inputs, operands)) substitutes[input] = operand;
  substitute(graph, substitutes);
  return graph;
}

Values inlined(Lowering& op, const Graph& graph) {
  expect_to_take(graph, op.inputs());
  return op.inline_graph(graph, op.inputs());
}

void branch(Lowering& op) {
  ignore_quantization(op);
  const Values operands = drop(op.node().inputs, 1);
  const Graph taken = applied_to(op.node().subgraph("then_branch"), operands),
              other = applied_to(op.node().subgraph("else_branch"), operands);
  op.set_outputs(op.emit_many(op.output_count(), "If", {op.input(0)}, {},
                              {op.body("then_branch", taken), op.body("else_branch", other)}));
}

// The condition is tested once before the loop, and then at the end of each round.
void loop(Lowering& op) {
  ignore_quantization(op);
  const Graph& condition = op.node().subgraph("condition");
  if (condition.outputs.size() != 1)
    fail(code::wrong_arity, "the condition gives {} outputs", condition.outputs.size());
  Graph body = op.node().subgraph("body");
  expect_to_take(body, op.node().inputs);
  if (body.outputs.size() != body.inputs.size())
    fail(code::wrong_arity, "the body takes {} values, but gives {}", body.inputs.size(), body.outputs.size());
  const Graph test = applied_to(condition, body.outputs);
  // What is only passed through is read from outside, and so stays a weight or a known size.
  Ints changing;
  ValueMap<Value> unchanged;
  for (int64_t k = 0; k < std::ssize(body.inputs); ++k) {
    if (body.outputs[k] != body.inputs[k])
      changing.push_back(k);
    else
      unchanged[body.inputs[k]] = op.node().inputs[k];
  }
  body.inputs = concat({Value("", {}), Value("", {})}, picked(body.inputs, changing));
  body.nodes = concat(body.nodes, test.nodes);
  body.outputs = concat(test.outputs, picked(body.outputs, changing));
  substitute(body, unchanged);
  Values results = op.inputs();
  const Values ends = op.emit_many(std::ssize(changing), "Loop",
                                   concat({Value(), inlined(op, condition)[0]}, picked(results, changing)), {},
                                   {op.body("body", body)});
  for (const auto [k, end] : std::views::zip(changing, ends)) results[k] = end;
  op.set_outputs(results);
}

void composite(Lowering& op) {
  ignore_quantization(op);
  op.ignore({"name"});
  op.set_outputs(inlined(op, op.node().subgraph("definition")));
}

}  // namespace

Rules control_flow() { return {{"IF", branch}, {"STABLEHLO_COMPOSITE", composite}, {"WHILE", loop}}; }

}  // namespace nncv::tflite
