#include "jobs/load.h"

#include "converters/format.h"
#include "converters/model_files.h"
#include "converters/variables.h"
#include "inputs/inputs.h"
#include "validators/diff/diff.h"

namespace nncv {
namespace {

// Each comparison reads its own models, since it may narrow their inputs.
bool are_one_model(const Path& a, const Path& b, const ReadOptions& reading) try {
  const auto compared = [&](const Texts& ignored) {
    return diff(read_model(a, reading), read_model(b, reading), {.ignored = ignored});
  };
  if (!compared({"values"}).differs()) return true;
  const Diff results = compared({"structure", "weights"});
  return !results.values.skipped && !results.differs();
} catch (const Error&) {
  return false;
}

Model read_one_model(const Path& path, const ReadOptions& options) {
  const std::vector<Path> files = main_files(path);
  for (const Path& other : drop(files, 1))
    if (!are_one_model(files[0], other, options))
      fail(code::usage, "{} and {} are not the same model; give the one that you mean in place of {}",
           files[0].string(), other.string(), path.string());
  Model model = read_model(files[0], options);
  model.files.insert(model.files.end(), files.begin() + 1, files.end());
  return model;
}

Texts wanted_outputs(const Model& model, const LoadOptions& options) {
  if (!options.gives_state || variables_of(model).empty()) return options.outputs;
  Texts names = options.outputs.empty() ? mapped(model.graph.outputs, &Value::name) : options.outputs;
  for (const Variable& variable : variables_of(model))
    if (!std::ranges::contains(names, variable.next)) names.push_back(variable.next);
  return names;
}

}  // namespace

Model load_model(const Path& path, const LoadOptions& options, const InputOptions& inputs) {
  Model model = read_one_model(path, options.reading);
  expose_given_inputs(model, inputs);
  const auto is_of_a_start = [&](const ShapeSetting& shape) {
    return !options.starts.empty() && !std::ranges::contains(model.graph.inputs, shape.input, &Value::name);
  };
  std::vector<ShapeSetting> later;
  for (const ShapeSetting& shape : options.shapes)
    is_of_a_start(shape) ? later.push_back(shape) : override_shape(model, shape);
  for (const SymbolSetting& symbol : options.symbols) fix_symbol(model, symbol);
  if (const Texts outputs = wanted_outputs(model, options); !outputs.empty()) select_outputs(model, outputs);
  if (!options.starts.empty()) start_at(model, options.starts);
  for (const ShapeSetting& shape : later) override_shape(model, shape);
  expect_options_to_apply(model, inputs);
  return model;
}

Model load_only_model(const Path& path, const LoadOptions& options, const InputOptions& inputs) {
  Model model = load_model(path, options, inputs);
  const ReadOptions& reading = options.reading;
  const bool chooses = !reading.executor.empty() || !reading.network.empty() || reading.init_missing;
  if (chooses && !format_named(model.format).has_executors)
    fail(code::usage, "--executor, --network and --init-missing are for an NNP, and this is {}", model.format);
  if (!reading.signature.empty() && !format_named(model.format).has_signatures)
    fail(code::usage, "--signature is for TFLite, and this is {}", model.format);
  return model;
}

}  // namespace nncv
