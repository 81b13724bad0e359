#include "passes/simplify/simplify.h"

#include "graph/ops/properties.h"
#include "passes/fold_constants.h"
#include "passes/fuse/patterns.h"
#include "passes/layout.h"
#include "passes/simplify/rules.h"

namespace nncv {
namespace {

// A weight that others use too would stay in the file beside what is made of it.
bool frees_its_weights(const Node& node, const Uses& uses) {
  return std::ranges::all_of(node.inputs, [&](const Value& input) {
    return !input || !input.type().is_fixed() || product(input.extents()) <= 16 || uses.count(input) == 1;
  });
}

bool fold(Lowering& op, const Uses& uses) {
  const auto is_small = [](const Value& result) {
    return result && result.type().is_fixed() && product(result.extents()) <= Value::small;
  };
  if (std::ranges::all_of(op.node().outputs, is_small)) return fold_weights(op, Growth::allowed);
  return frees_its_weights(op.node(), uses) && fold_weights(op, Growth::forbidden);
}

Graph with_nodes_saved(const Graph& graph) {
  using namespace simplifying;
  const Uses uses(graph);
  return without_repetitions(rewrite_matching(graph, [&](Lowering& op, const Matcher& matcher) {
    const Node& node = op.node();
    if (skip_idle_node(op, matcher)) return true;
    if (node.op == "QuantizeLinear" || node.op == "DequantizeLinear") return false;
    const bool is_settled = fold(op, uses) || merge_with_source(op, matcher) || settle_sizes(op, matcher) ||
                            drop_zero_states(op, matcher) || move_transposition_into_weight(op, matcher);
    if (!is_settled) copy_resolved(op, Growth::forbidden);
    return true;
  }));
}

Graph tidied(Graph graph) {
  for (int64_t before = INT64_MAX; node_count(graph) < before;) {
    before = node_count(graph);
    graph = with_nodes_saved(graph);
  }
  return graph;
}

// An output has an Identity only to give it its name.
void name_results_directly(Graph& graph) {
  const Uses uses(graph);
  ValueMap<Value> renamed;
  for (const Value& output : graph.outputs) {
    const Node* identity = Matcher(uses).writer(output, "Identity");
    if (identity == nullptr || uses.writer(identity->inputs[0]) == nullptr) continue;
    if (!std::ranges::contains(graph.outputs, identity->inputs[0])) renamed.try_emplace(identity->inputs[0], output);
  }
  substitute(graph, renamed);
  std::erase_if(graph.nodes, [](const Node& node) { return node.op == "Identity" && node.inputs == node.outputs; });
  for (Node& node : graph.nodes)
    for (Value& output : node.outputs)
      if (const auto found = renamed.find(output); found != renamed.end()) output = found->second;
}

}  // namespace

Graph simplify(const Graph& graph, const HasOp& has_op, Statistics statistics) {
  Graph simple = tidied(graph);
  if (has_op) simple = with_whole_layers(std::move(simple), has_op);
  simple = tidied(fold_into_convolutions(tidied(with_fewest_transposes(std::move(simple))), statistics));

  const auto try_instead = [&](Graph other) {
    other = tidied(std::move(other));
    if (node_count(other) < node_count(simple)) simple = std::move(other);
  };
  try_instead(simplifying::with_sizes_computed_anew(simple, !has_op || has_op(sliced_shape)));
  if (has_op) try_instead(rewrite_matching(simple, simplifying::as_gemm_between_reshapes));
  name_results_directly(simple);
  return simple;
}

}  // namespace nncv
