#include "graph/base/context.h"
#include "validators/diff/aspects.h"
#include "validators/verify/checker.h"

namespace nncv {
namespace {

constexpr Effort diff_effort{.least_probes = 5,
                             .standard_work = 2e10,
                             .search_work = 1.5e9,
                             .least_search = 48,
                             .patience = 64,
                             .tries_empty_batch = true};

std::string reason_from(const Diagnostic& fault) {
  if (fault.origin.op.empty()) return fault.message;
  return fmt::format("at {} \"{}\", {}", fault.origin.op, fault.origin.node, fault.message);
}

Differences as_differences(const Diagnostics& found) {
  return mapped(found, [](const Diagnostic& one) { return Difference{one.origin, one.message}; });
}

void add_layers_of(Subject& a, Subject& b, const Data& inputs, Diff& diff) {
  const Recording own = record(a, inputs), other = record(b, inputs);
  add_layers(own, other, nearest_layers(own, other), diff.layers);
}

Verdict verdict_on(const Model& model, Subject& a, Subject& b, const DiffOptions& options, Diff& diff) {
  const Values& outputs = a.graph().outputs.empty() ? model.graph.outputs : a.graph().outputs;
  Checker checker({"A", &a}, {"B", &b}, outputs, options.tolerance, in_a_and_b);
  if (options.data_set) {
    options.data_set(model, [&](const Data& inputs, int64_t records) {
      checker.try_given(inputs, records);
      if (options.with_layers && !checker.has_failed()) add_layers_of(a, b, inputs, diff);
    });
    return checker.verdict();
  }
  const GivenInputs given = read_inputs(model, options.inputs);
  a.guess_ranks(given);
  Prober prober(a.graph(), given, options.inputs.seed, stated_sizes(model));
  checker.try_probes(prober, diff_effort);
  const Verdict verdict = checker.verdict();
  if (options.with_layers && !checker.has_failed() && !verdict.witness.empty())
    add_layers_of(a, b, verdict.witness, diff);
  return verdict;
}

void locate_parting(const Values& outputs, Subject& a, Subject& b, const Verdict& verdict, const Tolerance& tolerance,
                    Diff& diff) {
  if (verdict.differences[0].origin.op != "output") return;
  const auto names = mapped(verdict.differences, [](const Diagnostic& found) { return found.origin.node; });
  const HashSet<std::string> differing(names.begin(), names.end());
  Ints positions = iota(0, std::ssize(outputs));
  std::erase_if(positions, [&](int64_t k) { return !differing.contains(outputs[k].name()); });
  diff.first_node = first_parting(record(a, verdict.witness), record(b, verdict.witness), positions, tolerance);
}

}  // namespace

void compare_values(const Model& a, Translation lowered_a, const Model& b, Translation lowered_b,
                    const DiffOptions& options, Diff& diff) {
  Context::current().draws.seed(options.inputs.seed);
  std::optional<Subject> first, second;
  try {
    first.emplace(a, std::move(lowered_a), options.device);
    second.emplace(b, std::move(lowered_b), options.device);
  } catch (const Error& error) {
    const Diagnostic& fault = error.diagnostics.front();
    // A fault of reading, such as missing weights, says nothing of what the model does.
    if (first && fault.code.status == Status::invalid && status_of(b.diagnostics) == Status::fine) {
      diff.values.differences = {{fault.origin, "B has a fault here: " + fault.message}};
      diff.basis = "since only A can run";
    } else {
      diff.values.skipped = fmt::format("{} does not run: {}", first ? "B" : "A", reason_from(fault));
    }
    return;
  }
  const Verdict verdict = verdict_on(a, *first, *second, options, diff);
  if (verdict.obstacle) {
    diff.values.skipped = reason_from(*verdict.obstacle);
    return;
  }
  diff.values.differences = as_differences(verdict.differences);
  diff.basis = verdict.basis;
  diff.gaps = as_differences(verdict.gaps);
  for (size_t k = 0; k < verdict.closeness.size(); ++k)
    diff.outputs.push_back({a.graph.outputs[k].name(), verdict.closeness[k]});
  if (!verdict.differs()) return;
  diff.witness = verdict.witness;
  locate_parting(a.graph.outputs, *first, *second, verdict, options.tolerance, diff);
}

}  // namespace nncv
