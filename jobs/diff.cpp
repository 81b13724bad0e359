#include "jobs/diff.h"

#include "converters/optional_inputs.h"
#include "formats/io/staging.h"
#include "formats/tensors/tensor_files.h"
#include "inputs/settings.h"
#include "jobs/errors.h"
#include "jobs/page/page.h"
#include "jobs/records/batches.h"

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

bool is_dump(const Path& path) { return path.extension() == ".npz" || path.extension() == ".safetensors"; }

page::Measure errors_of_layers(const Diff& result) {
  page::Measure errors{page::Measure::Kind::error};
  if (result.first_node) errors.focus = result.first_node->origin;
  for (const TensorReport& layer : result.layers)
    if (const auto snr = layer.closeness.snr_db())
      errors.values.emplace_back(layer.origin, std::min(std::pow(10, -*snr / 20), 1e3));
  return errors;
}

Diff diff_models(Model& a, DiffRequest& request) {
  Model b = load_side(request, request.b, {});
  expose_optional_inputs(b, mapped(a.graph.inputs, &Value::name));
  expose_optional_inputs(a, mapped(b.graph.inputs, &Value::name));
  for (const SymbolSetting& setting : request.loading.symbols) {
    // The two need not have the same free axes.
    const Diagnostics in_a = errors_of([&] { fix_symbol(a, setting); });
    if (!errors_of([&] { fix_symbol(b, setting); }).empty()) throw_errors(in_a);
  }
  DiffOptions& options = request.comparing;
  if (is_data_set(a, options.inputs))
    options.data_set = [&](const Model& model, const DiffOptions::Visit& visit) {
      for_each_batch(model, options.inputs, visit);
    };
  return nncv::diff(a, b, options);
}

}  // namespace

Diff diff(const Context& context, DiffRequest request) {
  const ContextScope scope(context);
  page::check_target(request.page);
  request.comparing.with_layers |= !request.page.empty();
  const Path& witness = request.witness;
  if (!witness.empty() && !is_dump(witness)) fail(code::usage, "--witness writes a .npz or .safetensors file");
  const ReadWatch watch([&](const Path& input) {
    if (!witness.empty()) protect_input(input, witness);
  });
  Model a = load_side(request, request.a, request.comparing.inputs);
  if (!witness.empty()) check_tensor_target(witness, a.graph.inputs);
  // Inputs that are not read, because values are not compared, are the user's data all the same.
  for (const std::string& text : request.comparing.inputs.files) ReadWatch::notify(parse_setting(a, text).source);

  const bool has_dump = is_dump(request.b.model);
  for (const SymbolSetting& setting : has_dump ? request.loading.symbols : std::vector<SymbolSetting>())
    fix_symbol(a, setting);
  const Diff result = has_dump ? diff_with_dump(a, read_tensor_files(request.b.model, {}, "array"), request.comparing)
                               : diff_models(a, request);
  if (!witness.empty() && result.values.differs()) write_tensor_files(witness, a.graph.inputs, result.witness);
  if (!request.page.empty()) page::write(request.page, a, errors_of_layers(result));
  return result;
}

}  // namespace nncv::jobs
