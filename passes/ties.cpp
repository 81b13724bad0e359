#include "passes/ties.h"

#include "graph/base/tables.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

void settle_ties(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  const auto best = [&](const Value& of, bool largest) {
    return op.emit_many(2, "TopK", {of, op.input(1)}, {{"axis", axis}, {"largest", largest}});
  };
  const auto count = [&](const Value& mask) { return op.cast(mask, DType::int64); };
  const auto running = [&](const Value& mask) { return op.emit("CumSum", {count(mask), op.number(axis)}); };
  const bool largest = op.flag("largest");
  const char* beats = largest ? "Greater" : "Less";
  const Value values = best(x, largest)[0], size = op.number(x.dim(axis));
  // Any value will do if none is asked for.
  const Value worst = op.slice(op.concat({op.slice(x, axis, 0, 1), values}, axis), axis, -1, INT64_MAX);

  // All that beat the worst value are in, and then the first of its equals. Their keys say so, and differ.
  const Value positions = op.aligned(op.range(x.dim(axis)), axis, x.rank());
  const Value standing = op.sub(count(op.binary(beats, worst, x)), count(op.binary(beats, x, worst)));
  const Value chosen = best(op.add(op.mul(standing, size), positions), false)[1];

  // Those are sorted by the number of distinct values before each, and then by position.
  const Value by_value = op.gather_elements(chosen, best(op.gather_elements(x, chosen, axis), largest)[1], axis);
  const Value previous = op.concat({op.slice(values, axis, 0, 1), op.slice(values, axis, 0, -1)}, axis);
  const Value order = best(op.add(op.mul(running(op.binary(beats, previous, values)), size), by_value), false)[1];
  op.set_outputs({values, op.gather_elements(by_value, order, axis)});
}

}  // namespace

Graph with_ties_settled(const Graph& graph, double largest_integer) {
  ValueSet used(graph.outputs.begin(), graph.outputs.end());
  for_each_node(graph, [&](const Node& node) {
    used.insert(node.inputs.begin(), node.inputs.end());
    for (const Subgraph& subgraph : node.subgraphs)
      used.insert(subgraph.graph->outputs.begin(), subgraph.graph->outputs.end());
  });
  const auto is_unsettled = [&](const Node& node) {
    if (node.op != "TopK" || node.outputs.size() < 2 || !node.outputs[1] || !used.contains(node.outputs[1]) ||
        !node.inputs[0].has_shape())
      return false;
    const int64_t axis = AttributeReader(node.attributes).integer("axis");
    const Dim& kept = node.outputs[1].dim(axis);
    return kept != 0 && ((kept + 2) * node.inputs[0].dim(axis)).bounds().high <= largest_integer;
  };
  bool has_any = false;
  for_each_node(graph, [&](const Node& node) { has_any |= is_unsettled(node); });
  if (!has_any) return graph;
  return rewrite(graph, [&](Lowering& op) {
    if (!is_unsettled(op.node())) return op.copy();
    op.ignore({"sorted"});
    settle_ties(op);
  });
}

}  // namespace nncv
