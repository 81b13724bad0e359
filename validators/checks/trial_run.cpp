#include "validators/checks/trial_run.h"

#include <cmath>

#include "graph/base/context.h"
#include "graph/base/limits.h"
#include "graph/ops/op.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "inputs/random.h"
#include "reference/reference.h"

namespace nncv {
namespace {

constexpr std::string_view against_reference = "{} where the reference back end has {}";

int64_t nans_in(const Datum& datum) {
  if (!datum.is<Tensor>() || !is_float(datum.tensor().dtype())) return 0;
  return std::ranges::count_if(datum.tensor().reals(), [](double value) { return std::isnan(value); });
}

bool has_nan(const Data& data) { return std::ranges::any_of(data, nans_in); }

/// Watches a run for the first node whose results hold a NaN that no node had made before.
class NanWatch {
 public:
  void operator()(const Node& node, const Data&, const Data& results) {
    for (size_t k = 0; k < results.size() && !first_; ++k) {
      // An unnamed value lies inside one of the user's ops, which may compute both sides of a choice.
      const Value& output = node.outputs[k];
      if (const int64_t count = output.name().empty() ? 0 : nans_in(results[k]); count > 0)
        first_ = {
            Severity::error, code::nan_appears,
            fmt::format("{} of the {} values of \"{}\" are NaN", count, results[k].tensor().count(), output.name()),
            node.origin};
    }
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

// Each node is judged on the very operands that it had, so that roundings before it cannot count against it.
std::optional<Diagnostic> first_wrong_node(const Runnable& run, const TrialOptions& options) {
  const auto bound = limits::bound_loops();
  const ValueMap<Datum> results = all_results(run.graph, run.inputs, options.runner);
  for (const Node& node : run.graph.nodes) {
    if (!node.subgraphs.empty()) continue;
    const Data expected =
        reference::interpret(node, mapped(node.inputs, [&](const Value& input) { return datum_of(input, results); }));
    for (size_t k = 0; k < expected.size(); ++k) {
      Tolerance tolerance = options.tolerance;
      if (has_trait(node, Trait::rounds) && is_integer(node.outputs[k].dtype())) tolerance.atol = 1;
      if (const auto difference =
              compare(results.at(node.outputs[k]), expected[k], tolerance, against_reference).difference)
        return Diagnostic{Severity::error, code::backends_differ, *difference, node.origin};
    }
  }
  return std::nullopt;
}

Diagnostics compare_backends(const Runnable& run, const Data& expected, const TrialOptions& options) {
  const auto bound = limits::bound_loops();
  const Data got = options.runner(run.graph, run.inputs);
  if (std::ranges::any_of(run.graph.nodes, has_effect))
    return {{Severity::note, code::not_verified, "the back ends are not compared, because it draws random numbers"}};
  for (size_t k = 0; k < got.size(); ++k) {
    const auto difference = compare(got[k], expected[k], options.tolerance, against_reference).difference;
    if (!difference) continue;
    return {first_wrong_node(run, options)
                .value_or(Diagnostic{Severity::warning,
                                     code::backends_differ,
                                     *difference,
                                     {"output", run.graph.outputs[k].name()},
                                     "each node by itself agrees, so the model probably magnifies roundings"})};
  }
  return {};
}

// Made-up sizes and integers can be impossible ones, such as a divisor of 0 or a wrong length.
bool may_be_to_blame(const Model& model, const InputOptions& inputs) {
  const auto is_plain = [](const Value& input) { return is_float(input.dtype()) && input.type().is_fixed(); };
  return inputs.files.empty() && !std::ranges::all_of(model.graph.inputs, is_plain);
}

Runnable prepare_trial(const Model& model, const Graph& core, const InputOptions& options) {
  if (!options.files.empty()) return prepare_run(model, options);
  Context::current().draws.seed(options.seed);
  const Data inputs = random_inputs(core, {}, options.seed);
  return {lower_for(model, inputs), inputs};
}

}  // namespace

Diagnostics trial_run(const Model& model, const Graph& core, TrialOptions options) try {
  const Runnable run = prepare_trial(model, core, options.inputs);
  if (has_trait(run.graph, Trait::communicates)) fail(code::not_verified, "it would call a server");
  options.tolerance.is_quantized = has_trait(run.graph, Trait::rounds);
  NanWatch watch;
  const Data expected = trace(run.graph, run.inputs, std::ref(watch));
  const Diagnostics nans = has_nan(run.inputs) ? Diagnostics() : watch.findings(expected);
  return status_of(nans) == Status::fine ? concat(nans, compare_backends(run, expected, options)) : nans;
} catch (const Error& error) {
  return mapped(error.diagnostics, [&](Diagnostic fault) {
    const bool is_data_fault = fault.code == code::bad_value || fault.code == code::shape_mismatch;
    if (is_data_fault && may_be_to_blame(model, options.inputs))
      fault.message = fmt::format("on random inputs, {}; give real ones with -i", fault.message);
    else if (fault.code != code::not_verified && fault.code != code::needs_shape)
      return fault;
    return Diagnostic{Severity::warning, code::not_verified, "the model is not run: " + fault.message, fault.origin};
  });
}

}  // namespace nncv
