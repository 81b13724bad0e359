#include "validators/checks/size_rules.h"

#include "validators/checks/foresight.h"

namespace nncv {
namespace {

using Relation = Constraint::Relation;
using Constraints = std::vector<Constraint>;

Diagnostic note_on(const Constraint& constraint) {
  return {Severity::note, code::constraint, sentence_for(constraint), constraint.origin};
}

Constraint substituted(const Constraint& constraint, const Bindings& bindings) {
  return {constraint.left.substitute(bindings), constraint.relation, constraint.right.substitute(bindings),
          constraint.origin};
}

// If the constraint says that two symbols are one size, the shorter name stands for both from now on.
bool merge_symbols(const Constraint& constraint, Bindings& aliases) {
  Dim kept = constraint.left.substitute(aliases), dropped = constraint.right.substitute(aliases);
  if (!kept.is_symbol() || !dropped.is_symbol() || kept == dropped) return false;
  if (dropped.text().size() < kept.text().size()) std::swap(kept, dropped);
  for (auto& [name, alias] : aliases) alias = alias.substitute({{dropped.text(), kept}});
  aliases[dropped.text()] = kept;
  return true;
}

// Where two feature maps meet, a tiny input can fit by luck: one map shrinks to a single pixel and is broadcast.
Constraint without_luck(Constraint constraint) {
  if (constraint.relation == Relation::broadcastable && !constraint.left.is_constant() &&
      !constraint.right.is_constant())
    constraint.relation = Relation::equal;
  return constraint;
}

// Each demand is laid at the first node that makes it. `set` ends with the sizes that meet them all.
Diagnostics narrow_down(SizeSet& set, const std::string& symbol, const Constraints& constraints) {
  Diagnostics notes;
  for (const Constraint& constraint : constraints) {
    if (!set.narrow(constraint)) continue;
    if (set.sizes().empty()) {
      const Texts earlier = mapped(notes, [](const Diagnostic& note) {
        return fmt::format(", but for {} \"{}\", {}", note.origin.op, note.origin.node, note.message);
      });
      return {{Severity::error, code::constraint,
               fmt::format("no size of {} works: here {}{}", symbol, sentence_for(constraint), fmt::join(earlier, "")),
               constraint.origin}};
    }
    const auto demands = set.demands();
    if (!demands) {
      notes.push_back(note_on(constraint));
      continue;
    }
    notes = mapped(*demands, [&](const std::string& demand) {
      const std::string message = fmt::format("{} must {}", symbol, demand);
      const auto known = std::ranges::find(notes, message, &Diagnostic::message);
      return known != notes.end() ? *known : Diagnostic{Severity::note, code::constraint, message, constraint.origin};
    });
  }
  return notes;
}

void add_inner_findings(const Graph& graph, const Foresight& foresight, const Constraints& known,
                        const Diagnostics& said, Diagnostics& found) {
  for (const Node& node : graph.nodes) {
    // Where sizes choose the branch, what a branch needs is mostly just its condition again.
    const bool sizes_choose = node.op == "If" && foresight.ignores_data(node.inputs[0]);
    for (const auto& [name, inner] : node.subgraphs) {
      const Constraints all = concat(known, inner->constraints);
      const Diagnostics findings = inner->constraints.empty() ? said : SizeRules(all).findings();
      // The condition may keep a branch from ever meeting the sizes that the rest of the model needs.
      const bool is_excused = node.op == "If" && status_of(SizeRules(inner->constraints).findings()) == Status::fine;
      for (Diagnostic finding : findings) {
        if (std::ranges::contains(said, finding.message, &Diagnostic::message)) continue;
        finding.message = fmt::format("in the {} of \"{}\", {}", name, node.origin.node, finding.message);
        if (is_excused) finding.severity = std::min(finding.severity, Severity::warning);
        if (!sizes_choose || finding.severity == Severity::error) found.push_back(std::move(finding));
      }
      if (!sizes_choose) add_inner_findings(*inner, foresight, all, findings, found);
    }
  }
}

}  // namespace

SizeRules::SizeRules(const Constraints& constraints) : constraints_(constraints) {
  Bindings same;
  Diagnostics joint;
  for (const Constraint& constraint : constraints)
    if (constraint.relation == Relation::equal && merge_symbols(constraint, same)) joint.push_back(note_on(constraint));

  std::map<std::string, Constraints> by_symbol;
  Constraints others;
  for (const Constraint& given : constraints) {
    const Constraint constraint = substituted(given, same);
    const std::set<std::string> symbols = constraint.symbols();
    if (constraint.holds() == Truth::no)
      findings_.emplace_back(Severity::error, code::constraint,
                             fmt::format("no sizes work: here {}, but other nodes need {} to be the same",
                                         sentence_for(given), fmt::join(given.symbols(), " and ")),
                             given.origin);
    else if (constraint.holds() == Truth::unknown)
      (symbols.size() == 1 ? by_symbol[*symbols.begin()] : others).push_back(constraint);
  }
  for (const auto& [symbol, own] : by_symbol) add_axis(symbol, own);

  Bindings alike;
  for (const Constraint& given : others) {
    const Constraint constraint = substituted(given, alike);
    if (constraint.holds() == Truth::yes || follows_from_axes(given)) continue;
    const bool is_link = constraint.relation == Relation::broadcastable && merge_symbols(constraint, alike);
    const Diagnostic note = note_on(is_link ? constraint : given);
    if (!std::ranges::contains(joint, note.message, &Diagnostic::message)) joint.push_back(note);
  }
  findings_ = concat(findings_, joint);
}

void SizeRules::add_axis(const std::string& symbol, const Constraints& constraints) {
  const auto every_size = SizeSet::spanning(constraints);
  Diagnostics notes;
  if (every_size) {
    SizeSet set = *every_size;
    notes = narrow_down(set, symbol, mapped(constraints, without_luck));
    if (set.sizes().empty()) {
      set = *every_size;
      notes = narrow_down(set, symbol, constraints);
    }
    axes_.emplace(symbol, std::move(set));
  } else {
    notes = mapped(constraints, note_on);
  }
  findings_ = concat(findings_, notes);
}

// Tries the smallest and the largest sizes of each symbol, in every combination.
bool SizeRules::follows_from_axes(const Constraint& constraint) const {
  constexpr size_t most_symbols = 3;
  if (constraint.symbols().size() > most_symbols) return false;
  std::vector<Bindings> combinations = {{}};
  for (const std::string& symbol : constraint.symbols()) {
    const SizeSet set = sizes_of(symbol);
    const Ints sizes = concat(concat(set.from(1, 5), last(set.sizes(), 1)), set.from(50'000, 1));
    for (const Bindings& partial : std::exchange(combinations, {}))
      for (const int64_t size : sizes) combinations.emplace_back(partial)[symbol] = size;
  }
  try {
    return std::ranges::all_of(combinations,
                               [&](const Bindings& sizes) { return constraint.holds(sizes) == Truth::yes; });
  } catch (const Error&) {
    return false;  // A size overflows, or is divided by 0.
  }
}

SizeSet SizeRules::sizes_of(const std::string& symbol) const {
  return axes_.contains(symbol) ? axes_.at(symbol) : *SizeSet::spanning({});
}

std::optional<Bindings> SizeRules::example(const std::vector<std::pair<std::string, int64_t>>& wanted) const {
  Bindings chosen;
  for (const auto& [symbol, size] : wanted) {
    const auto fits = [&](int64_t tried) {
      chosen[symbol] = tried;
      return std::ranges::none_of(constraints_, [&](const Constraint& one) { return one.holds(chosen) == Truth::no; });
    };
    if (chosen.contains(symbol)) continue;
    const SizeSet set = sizes_of(symbol);
    if (std::ranges::none_of(concat(set.from(size, 1024), set.from(1, size)), fits)) return std::nullopt;
  }
  return chosen;
}

Diagnostics constraint_notes(const Graph& graph) {
  const SizeRules rules(graph.constraints);
  Diagnostics found = rules.findings();
  add_inner_findings(graph, Foresight(graph), graph.constraints, rules.findings(), found);
  return found;
}

}  // namespace nncv
