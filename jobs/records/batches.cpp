#include "jobs/records/batches.h"

#include "inputs/arrangement.h"
#include "inputs/settings.h"
#include "jobs/records/output_fields.h"
#include "passes/batch/batch_trace.h"

namespace nncv {

bool are_single_rows(const Samples& samples) {
  return std::ranges::all_of(samples.inputs,
                             [](const Tensor& input) { return input.rank() > 1 && input.extents()[1] == 1; });
}

std::vector<Tensor> batch_of(const Samples& samples, int64_t from, int64_t count) {
  return mapped(samples.inputs, [&](const Tensor& input) {
    const Tensor rows = rows_of(input, from, count);
    return rows.reshaped(erased(rows.extents(), 1));
  });
}

LoneRecord::LoneRecord(const Values& inputs, const Ints& fed, const Samples& samples, int64_t index, int64_t batch) {
  tensors = mapped(iota(0, std::ssize(fed)), [&](int64_t k) {
    Tensor input = rows_of(samples.inputs[k], index, 1).reshaped(drop(samples.inputs[k].extents(), 1));
    const auto axis = inputs[fed[k]].has_shape() ? batch_axis(inputs, inputs[fed[k]]) : 0;
    if (!axis || input.extents()[*axis] != 1) return input;
    copies = batch;
    return input.broadcast(replaced(input.extents(), *axis, copies));
  });
}

Data completed(const GivenInputs& given, const std::vector<Tensor>& fed) {
  auto next = fed.begin();
  return mapped(given, [&](const std::optional<Datum>& datum) { return datum ? *datum : Datum(*next++); });
}

bool is_data_set(const Model& model, const InputOptions& options) {
  const std::vector<InputSetting> settings = settings_of(model, options);
  const auto source = std::ranges::find(settings, InputSetting::Kind::records, &InputSetting::kind);
  return std::ranges::count(settings, InputSetting::Kind::records, &InputSetting::kind) == 1 &&
         model.optional_inputs.empty() && (!source->input || settings.size() == model.graph.inputs.size());
}

void for_each_batch(const Model& model, const InputOptions& options,
                    const std::function<void(const Data& inputs, int64_t records)>& visit) {
  const std::vector<InputSetting> settings = settings_of(model, options);
  const auto source = std::ranges::find(settings, InputSetting::Kind::records, &InputSetting::kind);
  InputOptions others = options;
  others.files = erased(others.files, source - settings.begin());
  const GivenInputs given = read_given(model, others);
  const Values& inputs = model.graph.inputs;
  const Ints fed = open_inputs(given);
  const bool takes_batches = std::ranges::all_of(
      picked(inputs, fed), [](const Value& input) { return has_axes(input) && input.dim(0).is_symbol(); });
  const Value lead = leading_input(model.graph);
  const int64_t pinned = lead && lead.dim(0).is_constant() ? std::max<int64_t>(lead.dim(0).value(), 1) : 1;

  SampleReader({model, inputs, fed}, source->source, others, {}).read_all([&](const Samples& samples) {
    if (takes_batches && are_single_rows(samples))
      return visit(completed(given, batch_of(samples, 0, samples.count())), samples.count());
    for (int64_t k = 0; k < samples.count(); ++k)
      visit(completed(given, LoneRecord(inputs, fed, samples, k, pinned).tensors), 1);
  });
}

}  // namespace nncv
