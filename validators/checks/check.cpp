#include "validators/checks/check.h"

#include "converters/declarations.h"
#include "converters/lower.h"
#include "graph/walk.h"
#include "validators/checks/checks.h"

namespace nncv {
namespace {

// Shape rules speak of operands by their role, and the user knows them by name.
void name_operands(const Model& model, const Translation& lowered, Diagnostics& found) {
  constexpr int64_t most_named = 6;
  const auto described = [&](const Value& value) {
    const bool is_typed = value.is_weight() || lowered.values.contains(value);
    return fmt::format("\"{}\"{}", value.name(), is_typed ? " " + inferred_type(lowered, value).text() : "");
  };
  std::multimap<std::string_view, Diagnostic*> by_node;
  for (Diagnostic& fault : found)
    if ((fault.code == code::shape_mismatch || fault.code == code::bad_value) && fault.note.empty())
      by_node.emplace(fault.origin.node, &fault);
  for_each_node(model.graph, [&](const Node& node) {
    for (auto [entry, end] = by_node.equal_range(node.origin.node); entry != end; ++entry)
      if (Diagnostic& fault = *entry->second;
          node.origin == fault.origin && node.subgraphs.empty() && !node.reads().empty())
        fault.note = fmt::format("it reads {}", fmt::join(mapped(first(node.reads(), most_named), described), ", "));
  });
}

Diagnostics faults_of(const Model& model, Translation& lowered, const CheckOptions& options) {
  Diagnostics found = concat(lowered.diagnostics, operand_faults(lowered.graph));
  name_operands(model, lowered, found);
  if (status_of(found) == Status::fine) found = concat(found, later_round_faults(lowered.graph));
  for (const Diagnostics& more : {model.breaches, ambiguous_symbols(model, lowered), opset_breaches(model, lowered),
                                  training_ops(model, lowered.graph), constraint_notes(lowered.graph)})
    found = concat(found, more);

  // Running can do with the sizes of its inputs, but a free batch and a conversion cannot.
  const bool stays_free = options.require_dynamic_batch || !options.targets.empty();
  if (stays_free && std::ranges::contains(found, code::needs_shape, &Diagnostic::code)) return found;
  return try_example_sizes(model, lowered, found);
}

}  // namespace

Diagnostics check(const Model& model, const CheckOptions& options, std::string* basis) {
  Translation lowered = lower(model);
  Diagnostics found = faults_of(model, lowered, options);
  if (options.trial) found = concat(found, weight_faults(lowered.graph));
  // A fault that is ignored must not excuse the model from running.
  if (options.trial && status_of(weighed(found, {.ignored = options.ignored})) == Status::fine) {
    const Trial trial =
        status_of(lowered.diagnostics) == Status::fine || status_of(found) == Status::fine
            ? trial_run(model, lowered, *options.trial)
            : Trial{{{Severity::error, code::not_verified, "it cannot be run, for a fault that is ignored"}}};
    found = concat(found, trial.diagnostics);
    if (basis != nullptr) *basis = trial.basis;
  }

  if (options.require_dynamic_batch) {
    const Diagnostics pins = dynamic_batch_faults(lowered.graph);
    std::erase_if(found, [&](const Diagnostic& note) {
      return note.code == code::constraint &&
             std::ranges::any_of(pins, [&](const Diagnostic& pin) { return pin.message.ends_with(note.message); });
    });
    found = concat(found, pins);
  }
  for (const ConversionTarget& target : options.targets)
    for (const Diagnostic& blocker : blockers_for(target, model, lowered))
      if (!std::ranges::contains(found, blocker)) found.push_back(blocker);
  return weighed(found, options);
}

Diagnostics weighed(Diagnostics found, const CheckOptions& options) {
  std::erase_if(found, [&](const Diagnostic& one) { return std::ranges::contains(options.ignored, one.code.name); });
  for (Diagnostic& diagnostic : found)
    if (options.strict && diagnostic.severity == Severity::warning) diagnostic.severity = Severity::error;
  return found;
}

Texts ignorable_codes() {
  using namespace code;
  constexpr std::array codes{unknown_format,     damaged_file,    syntax,          missing_weights, wrong_weights,
                             non_finite_weights, undefined_value, redefined_value, cycle,           unsorted_nodes,
                             wrong_arity,        bad_attribute,   type_mismatch,   shape_mismatch,  bad_value,
                             stale_declaration,  training_mode,   constraint,      pinned_batch,    mixed_samples,
                             nan_appears,        backends_differ, cache_differs,   not_verified,    unsupported_op,
                             unsupported,        needs_shape,     too_large};
  return mapped(codes, [](const Code& one) { return std::string(one.name); });
}

}  // namespace nncv
