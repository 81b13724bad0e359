#include "converters/declarations.h"

#include "converters/interface.h"
#include "converters/lower.h"
#include "graph/walk.h"

namespace nncv {
namespace {

// For each declared symbol, the sizes that it stands for, each with a tensor where it does.
auto meanings_of_symbols(const Model& model, const Translation& lowered) {
  std::map<std::string, std::map<std::string, std::string>> meanings;
  for (const Value& value : all_values(model.graph)) {
    const std::optional<Shape> inferred = inferred_type(lowered, value).shape;
    if (!value.has_shape() || !inferred || std::ssize(*inferred) != value.rank()) continue;
    for (int64_t axis = 0; axis < value.rank(); ++axis)
      if (value.dim(axis).is_symbol() && !(*inferred)[axis].depends_on_data())
        meanings[value.dim(axis).text()].emplace((*inferred)[axis].text(), value.name());
  }
  return meanings;
}

void forget_inner_shapes(const Node& node) {
  for (const Subgraph& subgraph : node.subgraphs) {
    const ValueSet outer(node.captures.begin(), node.captures.end());
    for (const Value& value : all_values(*subgraph.graph))
      if (!value.is_weight() && !outer.contains(value) && value.has_shape())
        value.set_type(value.type().with_shape(unknown_shape(value.rank())));
  }
}

}  // namespace

Diagnostics ambiguous_symbols(const Model& model, const Translation& lowered) {
  Diagnostics warnings;
  for (const auto& [symbol, sizes] : meanings_of_symbols(model, lowered)) {
    if (sizes.size() < 2) continue;
    const Texts uses =
        mapped(sizes, [](const auto& use) { return fmt::format("{} in \"{}\"", use.first, use.second); });
    warnings.emplace_back(Severity::warning, code::stale_declaration,
                          fmt::format("the file's one symbol {} stands for {}", symbol, fmt::join(uses, " and for ")));
  }
  return warnings;
}

void refresh_declarations(const Model& model, const Translation& lowered) {
  auto meanings = meanings_of_symbols(model, lowered);
  for (const Value& value : all_values(model.graph)) {
    const bool is_output = std::ranges::contains(model.graph.outputs, value);
    if (value.is_weight() || std::ranges::contains(model.graph.inputs, value) ||
        (value.dtype() == DType::undefined && !is_output))
      continue;
    const bool is_inferred = lowered.values.contains(value) && inferred_type(lowered, value).shape;
    Type type = inferred_type(lowered, value);
    if (!is_inferred && value.has_shape()) type.shape = model.is_reshaped ? unknown_shape(value.rank()) : value.shape();

    for (int64_t axis = 0;
         type.shape && value.has_shape() && value.rank() == std::ssize(*type.shape) && axis < value.rank(); ++axis) {
      const Dim& declared = value.dim(axis);
      Dim& size = (*type.shape)[axis];
      const bool is_true_name = declared.is_symbol() && !size.is_constant() && meanings[declared.text()].size() <= 1;
      if (is_true_name || (size.depends_on_data() && !model.is_reshaped)) size = declared;
    }
    value.set_type(type);
  }
  if (model.is_reshaped) for_each_node(model.graph, forget_inner_shapes);
}

}  // namespace nncv
