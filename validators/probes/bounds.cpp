#include "validators/probes/bounds.h"

#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "validators/checks/foresight.h"
#include "validators/probes/sizes.h"

namespace nncv {
namespace {

constexpr int64_t largest_size = 1 << 17;

/// Sizes whose sign decides something, by their text.
using Switches = std::map<std::string, Dim>;

void add_switch(const Dim& size, Switches& switches) {
  if (!size.is_constant() && !size.depends_on_data()) switches.emplace(size.text(), size);
}

// Exporters write the ends of int64 for "no bound".
bool is_within_reach(const Dim& size) {
  return std::ranges::all_of(
      size.terms(), [](const Term& term) { return term.coefficient > -INT32_MAX && term.coefficient < INT32_MAX; });
}

void add_extremes(const Dim& size, Switches& switches) {
  for (const Term& term : size.terms()) {
    for (const auto& atom : term.factors) {
      if (atom->kind == Atom::Kind::min || atom->kind == Atom::Kind::max)
        add_switch(atom->operands[0] - atom->operands[1], switches);
      for (const Dim& operand : atom->operands) add_extremes(operand, switches);
    }
  }
}

// The least size of a symbol at which a switch has the other sign, if it has within reach.
std::optional<int64_t> turning_point(const Dim& size, const std::string& symbol, Bindings sizes) try {
  const auto sign_at = [&](int64_t tried) {
    sizes[symbol] = tried;
    return size.substitute(sizes).value() <=> 0;
  };
  int64_t before = sizes.at(symbol).value(), after = largest_size;
  const auto last_sign = sign_at(after);
  if (sign_at(before) == last_sign) return std::nullopt;
  while (after - before > 1) {
    const int64_t middle = std::midpoint(before, after);
    (sign_at(middle) == last_sign ? after : before) = middle;
  }
  return after;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::map<std::string, std::set<int64_t>> sizes_past_bounds(const Graph& graph, const Bindings& usual) {
  Switches switches;
  for (const Dim& size : dynamic_sizes(graph)) add_extremes(size, switches);
  for (const Constraint& constraint : graph.constraints)
    if (constraint.relation == Constraint::Relation::at_least) add_switch(constraint.left - constraint.right, switches);

  const Foresight foresight(graph);
  for_each_node(graph, [&](const Node& node) {
    if (node.inputs.empty() || !node.inputs[0] || !foresight.ignores_data(node.inputs[0])) return;
    for (const Kink& kink : kinks_of(node)) {
      const auto levels = kink.level.elements(), elements = kink.subject.elements();
      if (!levels || levels->size() != 1 || !kink.subject.has_shape()) continue;
      // Numbers that follow from a dynamic shape alone are positions along it, or distances between those.
      for (const Dim& size : elements ? *elements : kink.subject.shape())
        if (is_within_reach(size) && is_within_reach(levels->front()))
          add_switch(size - max(levels->front(), -levels->front()) - (elements ? 0 : 1), switches);
    }
  });

  std::map<std::string, std::set<int64_t>> found;
  for (const auto& [text, size] : switches) {
    Bindings own;
    for (const std::string& symbol : size.symbols())
      if (usual.contains(symbol)) own[symbol] = usual.at(symbol);
    for (const auto& [symbol, start] : own)
      if (const auto point = turning_point(size, symbol, own)) found[symbol].insert(*point + 2);
  }
  return found;
}

}  // namespace nncv
