#include "reference/reference.h"

#include "graph/base/tables.h"
#include "graph/ops/inference.h"
#include "reference/families.h"

namespace nncv::reference {
namespace {

const auto& kernels() {
  static const auto table = [] {
    HashMap<std::string_view, void (*)(Call&)> by_op;
    for (const auto family : families)
      for (const Kernel& kernel : family()) by_op[kernel.op] = kernel.run;
    return by_op;
  }();
  return table;
}

Data run_kernel(const Node& node, const Data& inputs, const RunSubgraph& run_subgraph) {
  Call call(node, inputs, run_subgraph);
  kernels().at(node.op)(call);
  return call.take_outputs();
}

}  // namespace

Data evaluate(const Node& node, const Data& inputs) { return run_kernel(node, inputs, {}); }

Data interpret(const Node& node, const Data& inputs, const RunSubgraph& run_subgraph) {
  if (!node.subgraphs.empty()) return run_kernel(node, inputs, run_subgraph);
  Node bound = node;
  for (size_t k = 0; k < inputs.size(); ++k) {
    Value& input = bound.inputs[k];
    if (inputs[k].is<Tensor>())
      input = Value::weight(input.name(), inputs[k].tensor());
    else if (input)
      input = Value(input.name(), input.type().with_shape(std::nullopt));
  }
  Inference::run(bound);
  return evaluate(bound, inputs);
}

}  // namespace nncv::reference
