#include "validators/checks/trial_run.h"

#include <cmath>

#include "graph/base/context.h"
#include "graph/base/limits.h"
#include "reference/reference.h"
#include "validators/checks/cached_steps.h"
#include "validators/noise.h"
#include "validators/verify/checker.h"

namespace nncv {
namespace {

constexpr Contrast against_reference = "{} where the reference back end has {}";
constexpr Effort trial_effort{.least_probes = 1,
                              .standard_work = 5e8,
                              .search_work = 2e7,
                              .least_search = 0,
                              .patience = 4,
                              .tries_empty_batch = false};

int64_t nans_in(const Datum& datum) {
  if (!datum.is<Tensor>() || !is_float(datum.tensor().dtype())) return 0;
  return std::ranges::count_if(datum.tensor().reals(), [](double value) { return std::isnan(value); });
}

bool has_nan(const Data& data) { return std::ranges::any_of(data, nans_in); }

/// Watches a run for the first node whose results hold a NaN that no node had made before.
class NanWatch {
 public:
  Data operator()(const Node& node, const Data& operands, const Stepper::Compute& compute) {
    Data results = compute(operands);
    for (size_t k = 0; k < results.size() && !first_; ++k) {
      // An unnamed value lies inside one of the user's ops, which may compute both sides of a choice.
      const Value& output = node.outputs[k];
      if (const int64_t count = output.name().empty() ? 0 : nans_in(results[k]); count > 0)
        first_ = {
            Severity::error, code::nan_appears,
            fmt::format("{} of the {} values of \"{}\" are NaN", count, results[k].tensor().count(), output.name()),
            node.origin};
    }
    return results;
  }

  [[nodiscard]] Diagnostics findings(const Data& outputs) const {
    if (!first_) return {};
    Diagnostic found = *first_;
    if (has_nan(outputs)) return {found};
    found.severity = Severity::warning;
    found.message += ", though no output is";
    return {found};
  }

 private:
  std::optional<Diagnostic> first_;
};

// Only real data could say which values a model is meant for, so a NaN counts if it comes of the tamest ones, whatever
// the integers are. Returns nothing if the model does not run on those.
Diagnostics nans_of(Subject& subject, Prober& prober) {
  std::optional<Diagnostics> first_found;
  for (const Caution caution : {Caution::none, Caution::ones, Caution::small_positive, Caution::counting}) try {
      const auto probe = prober.make({prober.usual_sizes(), recipes::unit}, caution);
      if (!probe || has_nan(probe->inputs)) break;
      NanWatch watch;
      const Data outputs = subject.step_through(probe->inputs, std::ref(watch));
      if (watch.findings(outputs).empty()) return {};
      first_found = first_found.value_or(watch.findings(outputs));
    } catch (const Error& error) {
      if (error.diagnostics.front().code == code::not_verified) throw;
    }
  return first_found.value_or(Diagnostics());
}

// Each node is judged on the very operands that it had, so that roundings before it cannot count against it. Giving
// every result keeps the back end from fusing nodes.
std::optional<Diagnostic> first_wrong_node(Graph graph, const Data& inputs, const TrialOptions& options) {
  const auto bound = limits::bound_loops();
  graph.outputs.clear();
  for (const Node& node : graph.nodes) std::ranges::copy(node.outputs, std::back_inserter(graph.outputs));
  const Data all = concat(inputs, Session(graph, options.device).run(inputs));
  ValueMap<Datum> results;
  for (size_t k = 0; const Value& value : concat(graph.inputs, graph.outputs)) results[value] = all[k++];
  const auto data_of = [&](const Values& values) {
    return mapped(values, [&](const Value& value) {
      return value && value.is_weight() ? Datum(*value.known()) : results[value];
    });
  };

  for (const Node& node : graph.nodes) {
    if (!node.subgraphs.empty() || has_effect(node)) continue;
    const Stepper::Compute compute = [&](const Data& operands) { return reference::interpret(node, operands); };
    const Data operands = data_of(node.inputs), expected = compute(operands);
    const Rerun rerun = [&](uint64_t round) {
      return round == 0 ? expected : Noise(round, options.device)(node, operands, compute);
    };
    for (const Comparison& result :
         compare_earned(data_of(node.outputs), expected, options.tolerance, {rerun}, against_reference))
      if (result.difference && !result.is_inconclusive)
        return Diagnostic{Severity::error, code::backends_differ, *result.difference, node.origin};
  }
  return std::nullopt;
}

Diagnostic explained(const Verdict& verdict, Subject& subject, const TrialOptions& options) {
  Diagnostic found = verdict.differences[0];
  found.code = code::backends_differ;
  if (found.origin.op == "output") {
    found.severity = Severity::warning;
    found.note = "each node by itself agrees, so the difference comes of fusing them";
    found = first_wrong_node(subject.graph_for(verdict.witness), verdict.witness, options).value_or(found);
  }
  found.message = fmt::format("{}, {}", verdict.basis, found.message);
  return found;
}

// Made-up sizes and integers can be impossible ones, such as a divisor of 0 or a wrong length.
bool may_be_to_blame(const Model& model) {
  const auto is_plain = [](const Value& input) { return is_float(input.dtype()) && input.type().is_fixed(); };
  return !std::ranges::all_of(model.graph.inputs, is_plain);
}

Trial run_on_both(const Model& model, const Translation& lowered, const TrialOptions& options) {
  Context::current().draws.seed(options.inputs.seed);
  const GivenInputs given = read_inputs(model, options.inputs);
  Subject reference(model, lowered, {.device = DeviceKind::reference}),
      device(model, lowered, options.device, Subject::Execution::whole);
  reference.guess_ranks(given);
  Prober prober(reference.graph(), given, options.inputs.seed, stated_sizes(model));
  const Diagnostics nans = nans_of(reference, prober);
  if (status_of(nans) != Status::fine) return {nans};

  const Values& outputs = reference.graph().outputs.empty() ? model.graph.outputs : reference.graph().outputs;
  Checker checker({"the model", &reference}, {"the device", &device}, outputs, options.tolerance, against_reference);
  checker.try_probes(prober, trial_effort);
  const Verdict verdict = checker.verdict();
  if (verdict.differs()) return {concat(nans, {explained(verdict, reference, options)})};
  if (!verdict.obstacle)
    return {concat(nans, cached_step_faults(model, reference.graph(), given, options)), verdict.basis};
  Diagnostic obstacle = *verdict.obstacle;
  obstacle.severity = Severity::error;
  if (obstacle.code.status == Status::invalid && may_be_to_blame(model)) obstacle.code = code::not_verified;
  throw Error({obstacle});
}

}  // namespace

Trial trial_run(const Model& model, const Translation& lowered, const TrialOptions& options) try {
  Trial found;
  options.in_turn([&] { found = run_on_both(model, lowered, options); });
  return found;
} catch (const Error& error) {
  return {mapped(error.diagnostics, [&](Diagnostic fault) {
    if (fault.code != code::not_verified && fault.code != code::needs_shape) return fault;
    return Diagnostic{Severity::error, code::not_verified, "nothing could be compared: " + fault.message, fault.origin,
                      "give real inputs with -i, or pass --ignore not-verified"};
  })};
}

}  // namespace nncv
