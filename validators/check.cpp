#include "validators/check.h"

#include <ranges>

#include "converters/declarations.h"
#include "converters/lower.h"
#include "converters/passes/batch_trace.h"

namespace nncv {

Diagnostics constraint_notes(const Graph& graph) {
  // Each strided layer raises the least size of an input a little, and only the last word on it counts.
  const auto is_minimum = [](const Constraint& constraint) {
    return constraint.relation == Constraint::Relation::at_least && constraint.symbols().size() == 1;
  };
  const auto least_size = [](const Constraint& constraint) -> std::optional<int64_t> {
    const auto fails = [&](int64_t size) {
      return constraint.holds({{*constraint.symbols().begin(), size}}) == Truth::no;
    };
    constexpr int64_t limit = 1 << 24;
    if (!fails(1) || fails(limit)) return std::nullopt;
    return *std::ranges::partition_point(std::views::iota(int64_t{1}, limit), fails);
  };

  std::map<std::string, Constraint> minimums;
  std::vector<Constraint> shown;
  for (const Constraint& constraint : graph.constraints) {
    const auto least = is_minimum(constraint) ? least_size(constraint) : std::nullopt;
    if (!least) {
      shown.push_back(constraint);
      continue;
    }
    const std::string symbol = *constraint.symbols().begin();
    if (!minimums.contains(symbol) || minimums.at(symbol).right.value() < *least)
      minimums.insert_or_assign(symbol,
                                Constraint{Dim::symbol(symbol), constraint.relation, *least, constraint.origin});
  }
  shown = concat(mapped(minimums, [](const auto& entry) { return entry.second; }), shown);
  return mapped(shown, [](const Constraint& constraint) {
    return Diagnostic{Severity::note, code::constraint, "needs " + constraint.text(), constraint.origin};
  });
}

Diagnostics check(const Model& model, const CheckOptions& options) {
  const Translation lowered = lower(model);
  Diagnostics found =
      concat(concat(lowered.diagnostics, ambiguous_symbols(model, lowered)), constraint_notes(lowered.graph));
  if (options.require_dynamic_batch && status_of(found) == Status::fine)
    found = concat(found, batch_faults(lowered.graph));
  for (Diagnostic& diagnostic : found)
    if (options.strict && diagnostic.severity == Severity::warning) diagnostic.severity = Severity::error;
  return found;
}

}  // namespace nncv
