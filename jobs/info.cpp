#include "jobs/info.h"

#include "converters/interface.h"
#include "converters/lower.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"

namespace nncv {
namespace {

/// The weight that each of the file's parameters stands for. Some dialects hold them in nodes, which only lowering
/// shows.
ValueMap<Value> parameters_of(const Model& model, const Translation& lowered) {
  ValueMap<Value> weights;
  for (const Value& weight : concat(weights_of(model.graph), model.unfilled)) weights[weight] = weight;
  for (const Node& node : model.graph.nodes)
    if (node.inputs.empty() && node.outputs.size() == 1 && lowered.values.contains(node.outputs[0]))
      if (const Value& value = lowered.values.at(node.outputs[0]); value.is_weight()) weights[node.outputs[0]] = value;
  return weights;
}

int64_t element_count(const Value& weight) { return weight.type().is_fixed() ? product(weight.extents()) : 0; }

std::vector<Cost> layers_of(const Model& model, const Translation& lowered) {
  ValueMap<int64_t> uncounted;
  for (const auto& [stored, weight] : parameters_of(model, lowered)) uncounted[stored] = element_count(weight);
  std::map<std::pair<std::string, std::string>, Dim> macs;
  for (const Node& node : lowered.graph.nodes) {
    Dim& sum = macs[{node.origin.op, node.origin.node}];
    sum = sum + multiply_adds(node);
  }

  std::vector<Cost> layers;
  for_each_node(model.graph, [&](const Node& node) {
    Cost layer{{node.op, node.origin.node}, 1, 0, std::exchange(macs[{node.origin.op, node.origin.node}], 0)};
    for (const Value& input : node.inputs) layer.parameters += std::exchange(uncounted[input], 0);
    if (layer.parameters != 0 || layer.macs != 0) layers.push_back(std::move(layer));
  });
  return layers;
}

std::vector<Cost> kinds_of(const Summary& summary) {
  return mapped(summary.op_counts, [&](const auto& entry) {
    Cost kind{{entry.first, ""}, entry.second};
    for (const Cost& layer : summary.layers) {
      if (layer.origin.op != kind.origin.op) continue;
      kind.parameters += layer.parameters;
      kind.macs = kind.macs + layer.macs;
    }
    return kind;
  });
}

}  // namespace

Bindings typical_sizes(const Dim& macs, const Values& inputs) {
  const bool has_batch = !inputs.empty() && inputs[0].has_shape() && inputs[0].rank() > 0;
  Bindings sizes;
  for (const std::string& symbol : macs.symbols())
    sizes[symbol] = has_batch && inputs[0].dim(0).text() == symbol ? 1 : 256;
  return sizes;
}

Summary summarize(const Model& model, const Translation& lowered) {
  const auto typed = [&](const Values& values) {
    return mapped(values, [&](const Value& value) { return NamedType{value.name(), inferred_type(lowered, value)}; });
  };
  Summary summary{typed(model.graph.inputs), typed(model.graph.outputs), typed(all_values(model.graph)), {}, 0, 0, {}};
  for_each_node(model.graph, [&](const Node& node) { ++summary.op_counts[node.op]; });
  for (const auto& [stored, weight] : parameters_of(model, lowered)) {
    const int64_t count = element_count(weight);
    // Weights that are missing may claim any size, and a Dim refuses to overflow.
    summary.parameters = (Dim(summary.parameters) + count).value();
    summary.parameter_bytes = (summary.parameter_bytes + floor_div(Dim(count) * bits_of(weight.dtype()), 8)).value();
  }

  Dim macs = 0;
  for (const Node& node : lowered.graph.nodes)
    macs = macs + (node.subgraphs.empty() ? multiply_adds(node) : Dim::unknown());
  if (lowered.graph.outputs.size() == model.graph.outputs.size() && !macs.depends_on_data()) summary.macs = macs;
  summary.layers = layers_of(model, lowered);
  summary.kinds = kinds_of(summary);
  summary.typical_sizes = typical_sizes(macs, lowered.graph.inputs);
  for (const auto& [weight, type] : model.optional_inputs) summary.optional_inputs.emplace_back(weight.name(), type);
  summary.metadata = model.metadata;
  for (const auto& [alias, name] : model.aliases) summary.metadata.emplace_back("other name of " + name, alias);
  for (const Diagnostic& found : lowered.diagnostics)
    if (found.code == code::pinned_batch && found.severity == Severity::warning)
      summary.metadata.emplace_back(fmt::format("{} \"{}\"", found.origin.op, found.origin.node), found.message);
  return summary;
}

jobs::Info jobs::info(const Context& context, const Path& path, const LoadOptions& loading) {
  const ContextScope scope(context);
  const Model model = load_only_model(path, loading);
  const Translation lowered = lower(model);
  return {model.format, model.versions, summarize(model, lowered), lowered.diagnostics};
}

}  // namespace nncv
