#include "jobs/prepare.h"

#include "converters/lower.h"
#include "graph/base/context.h"
#include "inputs/runnable.h"
#include "validators/probes/prober.h"

namespace nncv {

Runnable prepare_run(const Model& model, const InputOptions& options) {
  throw_errors(model.diagnostics);
  Translation lowered = lower(model);
  waits_for_inputs(model, lowered);  // A fault of the model comes before any of its inputs.
  Context::current().draws.seed(options.seed);

  const GivenInputs given = read_inputs(model, options);
  const Ints open = open_inputs(given);
  if (!open.empty() && !options.random) {
    const Value& input = model.graph.inputs[open[0]];
    fail(code::usage, "the input \"{}\", {}, is not given; pass -i FILE, or --random", input.name(), input.type());
  }
  Data inputs = open.empty() ? mapped(given, [](const auto& datum) { return *datum; })
                             : random_inputs(lowered.graph, given, options.seed, stated_sizes(model));
  Graph graph = lower_for(model, std::move(lowered), inputs);
  return {std::move(graph), std::move(inputs)};
}

}  // namespace nncv
