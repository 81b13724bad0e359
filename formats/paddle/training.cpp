#include "formats/paddle/training.h"

#include "graph/walk.h"

namespace nncv::paddle {

ValueSet trained_values(const Graph& graph) {
  ValueSet trained;
  for (const Value& weight : graph.weights)
    if (is_float(weight.dtype())) trained.insert(weight);
  for_each_node(graph, [&](const Node& node) {
    if (node.op.starts_with("batch_norm"))
      for (const int64_t statistic : {1, 2}) trained.erase(node.inputs[statistic]);
    if (std::ranges::none_of(concat(node.reads(), captures_of(node.subgraphs)),
                             [&](const Value& read) { return trained.contains(read); }))
      return;
    // A list of tensors has no type of its own.
    for (const Value& output : node.outputs)
      if (output && !output.is_weight() && (is_float(output.dtype()) || output.dtype() == DType::undefined))
        trained.insert(output);
  });
  return trained;
}

}  // namespace nncv::paddle
