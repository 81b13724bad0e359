#include "passes/evaluations.h"

#include "graph/ops/op.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

/// A node that stacks the graph's outputs of all runs.
Node loop_over(Graph graph, int64_t count) {
  // A node with a seed would draw the same numbers in every run.
  for (Node& node : graph.nodes) erase_attribute(node.attributes, "seed");
  const Value round("", {}), goes_on("", {});
  const Values stacks = mapped(graph.outputs, [](const Value& output) { return Value(output.name(), {}); });
  graph.inputs = {round, goes_on};
  graph.outputs = inserted(graph.outputs, 0, goes_on);
  return {.dialect = std::string(core_dialect),
          .op = "Loop",
          .inputs = {scalar(DType::int64, static_cast<double>(count)), scalar(DType::boolean, 1)},
          .outputs = stacks,
          .subgraphs = {{"body", std::make_shared<const Graph>(std::move(graph))}},
          .origin = {"executor", "evaluations"}};
}

Value summary_of(Emitter& op, const Value& stack, Evaluations::Summary summary) {
  Value mean = op.reduce("ReduceMean", stack, {0}, false);
  if (summary == Evaluations::Summary::mean) return mean;
  const Value distances = op.sub(stack, mean);
  return op.emit("Sqrt", {op.reduce("ReduceMean", op.mul(distances, distances), {0}, false)});
}

}  // namespace

Graph with_evaluations(Graph graph, const Evaluations& evaluations) {
  const int64_t count = std::ranges::any_of(graph.nodes, has_effect) ? evaluations.count : 1;
  if (count == 1 && evaluations.summary == Evaluations::Summary::mean) return graph;
  const Node loop = loop_over(graph, count);
  return rewrite({graph.name, graph.inputs, loop.outputs, {loop}}, [&](Lowering& op) {
    if (op.node().origin != loop.origin) return op.copy();
    const Values stacks =
        op.emit_many(op.output_count(), "Loop", op.inputs(), {}, {op.body("body", op.node().subgraph("body"))});
    op.set_outputs(mapped(stacks, [&](const Value& stack) { return summary_of(op, stack, evaluations.summary); }));
  });
}

}  // namespace nncv
