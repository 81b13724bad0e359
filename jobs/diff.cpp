#include "jobs/diff.h"

#include "converters/optional_inputs.h"
#include "jobs/errors.h"

namespace nncv::jobs {
namespace {

Model load_side(const DiffRequest& request, const DiffRequest::Side& side, const InputOptions& inputs) {
  LoadOptions loading = request.loading;
  loading.symbols.clear();
  if (!side.params.empty()) loading.reading.params = side.params;
  Model model;
  const Diagnostics errors = errors_of([&] {
    model = load_model(side.model, loading, inputs);
    if (model.unfilled.empty() || std::ranges::contains(request.comparing.ignored, "weights")) return;
    Diagnostics faults = model.diagnostics;
    for (Diagnostic& fault : faults) fault.note = "--ignore weights compares the rest";
    throw_errors(faults);
  });
  if (!errors.empty()) throw LoadError(errors, side.model);
  return model;
}

}  // namespace

Diff diff(const Context& context, DiffRequest request) {
  const ContextScope scope(context);
  Model a = load_side(request, request.a, request.comparing.inputs), b = load_side(request, request.b, {});
  expose_optional_inputs(b, mapped(a.graph.inputs, &Value::name));
  expose_optional_inputs(a, mapped(b.graph.inputs, &Value::name));
  for (const SymbolSetting& setting : request.loading.symbols) {
    // The two need not have the same free axes.
    const Diagnostics in_a = errors_of([&] { fix_symbol(a, setting); });
    if (!errors_of([&] { fix_symbol(b, setting); }).empty()) throw_errors(in_a);
  }
  request.comparing.runner = [&](const Graph& graph, const Data& inputs) {
    return Session(graph, request.device).run(inputs);
  };
  return nncv::diff(a, b, request.comparing);
}

}  // namespace nncv::jobs
