#include "converters/declarations.h"

#include <ranges>

#include "converters/interface.h"
#include "converters/lower.h"
#include "graph/sizes/size_set.h"
#include "graph/walk.h"

namespace nncv {
namespace {

// Whether two sizes are equal wherever the model runs, other than by the luck of a single pixel that is broadcast.
/// Whether a size is the larger of a symbol and something else, as that of a cache with room to spare is.
bool is_raised_from(const Dim& size, const Dim& symbol) {
  const std::vector<Term> terms = size.terms();
  if (terms.size() != 1 || terms[0].coefficient != 1 || terms[0].factors.size() != 1) return false;
  const Atom& atom = *terms[0].factors[0];
  return atom.kind == Atom::Kind::max && std::ranges::contains(atom.operands, symbol) &&
         std::ranges::all_of(atom.operands, &Dim::is_symbol);
}

bool are_settled_alike(const Dim& a, const Dim& b, const std::vector<Constraint>& constraints) {
  using enum Constraint::Relation;
  if (is_raised_from(a, b) || is_raised_from(b, a)) return true;
  const Constraint alike{a, equal, b};
  std::vector<Constraint> relevant;
  for (Constraint constraint : constraints) {
    if (constraint.relation == broadcastable && !constraint.left.is_constant() && !constraint.right.is_constant())
      constraint.relation = equal;
    const Dim gap = constraint.left - constraint.right;
    if (constraint.relation == equal && (gap == a - b || gap == b - a)) return true;
    if (constraint.symbols() == alike.symbols()) relevant.push_back(constraint);
  }
  auto sizes = alike.symbols().size() == 1 ? SizeSet::spanning(concat(relevant, {alike})) : std::nullopt;
  if (!sizes || relevant.empty()) return false;
  for (const Constraint& constraint : relevant) sizes->narrow(constraint);
  return !sizes->narrow(alike);
}

// For each declared symbol, the sizes that it stands for, each with a tensor where it does.
auto meanings_of_symbols(const Model& model, const Translation& lowered) {
  std::map<std::string, std::map<std::string, std::string>> meanings;
  std::map<std::string, Dim> first_meanings;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Value& value : all_values(model.graph)) {
    const std::optional<Shape> inferred = inferred_type(lowered, value).shape;
    if (!value.has_shape() || !inferred || std::ssize(*inferred) != value.rank()) continue;
    for (const auto& [declared, size] : std::views::zip(value.shape(), *inferred)) {
      if (!declared.is_symbol() || size.depends_on_data() || !seen.emplace(declared.text(), size.text()).second)
        continue;
      const auto [earlier, is_first] = first_meanings.try_emplace(declared.text(), size);
      if (is_first || !are_settled_alike(earlier->second, size, lowered.graph.constraints))
        meanings[declared.text()].emplace(size.text(), value.name());
    }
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
  const ValueSet inputs(model.graph.inputs.begin(), model.graph.inputs.end()),
      outputs(model.graph.outputs.begin(), model.graph.outputs.end());
  for (const Value& value : all_values(model.graph)) {
    if (value.is_weight() || inputs.contains(value) || (value.dtype() == DType::undefined && !outputs.contains(value)))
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
