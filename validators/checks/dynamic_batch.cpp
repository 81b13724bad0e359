#include "graph/walk.h"
#include "passes/batch/batch_trace.h"
#include "reference/reference.h"
#include "validators/checks/checks.h"
#include "validators/checks/foresight.h"

namespace nncv {
namespace {

// A branch that shapes choose may well be the one that is meant for a single sample, so it is left out.
void gather_nodes(const Graph& graph, const Foresight& foresight, Graph& flat) {
  flat.constraints = concat(flat.constraints, graph.constraints);
  for (const Node& node : graph.nodes) {
    if (node.op != "If" || !foresight.ignores_data(node.inputs[0]))
      for (const Subgraph& subgraph : node.subgraphs) gather_nodes(*subgraph.graph, foresight, flat);
    flat.nodes.push_back(node);
  }
}

Diagnostics faults_with_subgraphs(const Graph& graph) {
  Graph flat{.inputs = graph.inputs};
  gather_nodes(graph, Foresight(graph), flat);
  return batch_faults(flat);
}

// What would still stand in the way if the inputs were declared with a free batch.
Diagnostics faults_once_freed(const Graph& core, const Dim& size) {
  const auto freed_type = [&](const Value& input) {
    if (!has_axes(input) || input.dim(0) != size) return input.type();
    return input.type().with_shape(replaced(input.shape(), 0, Dim::symbol("batch")));
  };
  const Translation freed = translate(core, {&Lowering::copy, reference::evaluate, mapped(core.inputs, freed_type)});
  return faults_with_subgraphs(freed.graph);
}

}  // namespace

Diagnostics dynamic_batch_faults(const Graph& core) {
  const Value input = leading_input(core);
  if (!input || !input.dim(0).is_constant()) return faults_with_subgraphs(core);
  const Diagnostic fixed{
      Severity::error,
      code::pinned_batch,
      fmt::format("its shape is {}, so the batch is fixed; `nncv convert --batch dynamic` frees it", input.shape()),
      {"input", input.name()}};
  return concat({fixed}, faults_once_freed(core, input.dim(0)));
}

}  // namespace nncv
