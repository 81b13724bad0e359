#include "jobs/freed_axes.h"

#include "validators/probes/sizes.h"

namespace nncv {

std::set<std::string> freed_symbols(const Model& model, const std::vector<ShapeSetting>& settings) {
  const Values& inputs = model.graph.inputs;
  std::set<std::string> symbols;
  for (const ShapeSetting& setting : settings)
    for (const Dim& size : inputs[setting.input ? position_of(model, inputs, *setting.input, "input") : 0].shape())
      symbols.merge(size.symbols());
  return symbols;
}

std::set<std::string> pinned_among(const std::set<std::string>& symbols, const Graph& graph) {
  const SizeChooser chooser(graph, {});
  const Bindings least = chooser.granted(chooser.wish(1, 1));
  std::set<std::string> pinned = symbols;
  for (const auto& [batch, other] : {std::pair(2, 32), {64, 256}, {2, 600}}) {
    const Bindings sizes = chooser.granted(chooser.wish(batch, other));
    const auto is_broken = [&](const Constraint& constraint) { return constraint.holds(sizes) == Truth::no; };
    if (std::ranges::any_of(graph.constraints, is_broken)) continue;
    std::erase_if(pinned, [&](const std::string& symbol) { return sizes.at(symbol) != least.at(symbol); });
  }
  return pinned;
}

void refuse_pinned(const std::set<std::string>& symbols, const Graph& graph) {
  throw_errors(mapped(symbols, [&](const std::string& symbol) {
    const auto pin = std::ranges::find_if(graph.constraints, [&](const Constraint& constraint) {
      return constraint.relation != Constraint::Relation::at_least && constraint.symbols().contains(symbol);
    });
    return Diagnostic{Severity::error, code::unsupported,
                      fmt::format("the axis {} cannot be dynamic, since the model runs at only one size of it", symbol),
                      pin == graph.constraints.end() ? Origin() : pin->origin, "give it that size in --shape"};
  }));
}

}  // namespace nncv
