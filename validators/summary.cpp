#include "validators/summary.h"

#include "converters/interface.h"
#include "converters/lower.h"
#include "graph/walk.h"

namespace nncv {
namespace {

Dim macs_of(const Node& node) {
  const bool convolves = node.op.starts_with("Conv") || node.op == "QLinearConv";
  const bool multiplies = node.op.contains("MatMul") || node.op == "Gemm";
  const bool recurs = node.op == "RNN" || node.op == "GRU" || node.op == "LSTM";
  if (!convolves && !multiplies && !recurs) return 0;
  const Value &x = node.inputs[0], &weight = node.inputs[node.op.starts_with("QLinear") ? 3 : 1], &y = node.outputs[0];
  if (!x.has_shape() || !weight.has_shape() || !y.has_shape()) return Dim::unknown();

  if (recurs) return product(first(x.shape(), 2)) * product(first(weight.shape(), 2)) * (weight.dim(2) + y.dim(-1));
  if (convolves) return product((node.op == "ConvTranspose" ? x : y).shape()) * product(drop(weight.shape(), 1));
  return product(y.shape()) * x.dim(AttributeReader(node.attributes).flag("transA", false) ? 0 : -1);
}

// Some dialects hold their weights in nodes, which only lowering shows.
Values parameters_of(const Model& model, const Translation& lowered) {
  Values weights = concat(weights_of(model.graph), model.unfilled);
  for (const Node& node : model.graph.nodes)
    if (node.inputs.empty() && node.outputs.size() == 1 && lowered.values.contains(node.outputs[0]))
      if (const Value& value = lowered.values.at(node.outputs[0]); value.is_weight()) weights.push_back(value);
  return weights;
}

}  // namespace

Summary summarize(const Model& model, const Translation& lowered) {
  const auto typed = [&](const Values& values) {
    return mapped(values, [&](const Value& value) { return NamedType{value.name(), inferred_type(lowered, value)}; });
  };
  Summary summary{typed(model.graph.inputs), typed(model.graph.outputs), typed(all_values(model.graph)), {}, 0, 0, {}};
  for_each_node(model.graph, [&](const Node& node) { ++summary.op_counts[node.op]; });
  for (const Value& weight : parameters_of(model, lowered)) {
    const int64_t count = weight.type().is_fixed() ? product(weight.extents()) : 0;
    summary.parameters += count;
    summary.parameter_bytes += count * bits_of(weight.dtype()) / 8;
  }

  Dim macs = 0;
  for (const Node& node : lowered.graph.nodes) macs = macs + (node.subgraphs.empty() ? macs_of(node) : Dim::unknown());
  if (lowered.graph.outputs.size() == model.graph.outputs.size() && !macs.depends_on_data()) summary.macs = macs;
  return summary;
}

}  // namespace nncv
