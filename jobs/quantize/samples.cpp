#include "jobs/quantize/samples.h"

#include "inputs/arrangement.h"
#include "inputs/records/samples.h"
#include "inputs/settings.h"
#include "passes/batch/batch_trace.h"
#include "passes/batch/rebatch.h"
#include "validators/probes/prober.h"
#include "validators/verify/batch.h"

namespace nncv {
namespace {

/// Keeps every `stride`th sample, and doubles that whenever they become too many.
class Thinner {
 public:
  void offer(const std::function<GivenInputs()>& make) {
    constexpr int64_t most_samples = 4096, most_bytes = int64_t{1} << 30;
    if (offered++ % stride_ != 0) return;
    int64_t bytes = 0;
    for (const std::optional<Datum>& input : kept.emplace_back(make()))
      if (input && input->is<Tensor>()) bytes += input->tensor().byte_count();
    if (std::ssize(kept) <= std::clamp<int64_t>(most_bytes / (bytes + 1), 1, most_samples)) return;
    int64_t index = 0;
    std::erase_if(kept, [&](const GivenInputs&) { return index++ % 2 == 1; });
    stride_ *= 2;
  }

  std::vector<GivenInputs> kept;
  int64_t offered = 0;

 private:
  int64_t stride_ = 1;
};

Tensor part_of(const Tensor& all, int64_t axis, int64_t start, int64_t count) {
  const Ints strides = strides_of(all.extents());
  return all.strided(replaced(all.extents(), axis, std::min(count, all.extents()[axis] - start)), strides,
                     start * strides[axis]);
}

void read_records(const Model& model, const InputSetting& source, const InputOptions& others, Thinner& thinner) {
  const GivenInputs common = read_inputs(model, others);
  const Ints fed = source.input ? Ints{*source.input} : open_inputs(common);
  SampleReader({model, model.graph.inputs, fed}, source.source, others, {}).read_all([&](const Samples& samples) {
    for (int64_t index = 0; index < samples.count(); ++index) {
      thinner.offer([&] {
        GivenInputs given = common;
        for (size_t k = 0; k < fed.size(); ++k)
          given[fed[k]] = part_of(samples.inputs[k], 0, index, 1).reshaped(drop(samples.inputs[k].extents(), 1));
        return given;
      });
    }
  });
  if (thinner.offered == 0) fail(code::bad_input, "{} holds no records", source.source);
}

// A free first axis may just as well be time.
bool takes_single_samples(const Graph& core) try {
  return takes_batch(free_batch(core).graph, 1) && takes_batch(core, 1);
} catch (const Error&) {
  return false;
}

/// Arrays may hold many batches, one after another.
void read_arrays(Model model, const Graph& core, const InputOptions& options, Thinner& thinner) {
  const auto axes = mapped(core.inputs, [&](const Value& input) { return batch_axis(core.inputs, input); });
  const auto lead = std::ranges::find_if(core.inputs, has_axes);
  const bool is_fixed = lead != core.inputs.end() && lead->dim(0).is_constant();
  const bool has_only_arrays = std::ranges::all_of(settings_of(model, options), [](const InputSetting& setting) {
    return setting.kind == InputSetting::Kind::tensors;
  });
  for (size_t k = 0; k < axes.size() && is_fixed && has_only_arrays; ++k)
    if (const Value& input = core.inputs[k]; axes[k] && input.dim(*axes[k]).is_constant())
      model.graph.inputs[k] =
          Value(input.name(), input.type().with_shape(replaced(input.shape(), *axes[k], Dim::symbol("N"))));
  const GivenInputs all = read_inputs(model, options);

  const auto count_of = [&](size_t k) { return all[k] && axes[k] ? all[k]->tensor().extents()[*axes[k]] : 0; };
  const int64_t count =
      std::ranges::fold_left(mapped(iota(0, std::ssize(all)), count_of), int64_t{1}, std::ranges::max);
  const int64_t batch =
      is_fixed ? std::max<int64_t>(lead->dim(0).value(), 1) : (count > 1 && takes_single_samples(core) ? 1 : count);
  for (size_t k = 0; k < all.size(); ++k)
    if (all[k] && axes[k] && count_of(k) != count && (count_of(k) == 0 || count_of(k) > batch))
      fail(code::bad_input, "what is given for \"{}\" holds {} samples, and not {}", core.inputs[k].name(), count_of(k),
           count);
  for (int64_t start = 0; start < count; start += batch) {
    thinner.offer([&] {
      GivenInputs given = all;
      for (size_t k = 0; k < all.size(); ++k)
        if (count > batch && count_of(k) == count) given[k] = part_of(all[k]->tensor(), *axes[k], start, batch);
      return given;
    });
  }
}

std::vector<Data> made_up_runs(const Model& model, const Graph& core, const InputOptions& options) {
  Prober prober(core, read_inputs(model, options), options.seed, stated_sizes(model));
  using namespace recipes;
  return mapped(std::array{unit, plain, unit, plain},
                [&](const Recipe& recipe) { return prober.make({prober.usual_sizes(), recipe}).value().inputs; });
}

}  // namespace

SampleSet read_sample_set(const Model& model, const Graph& core, const InputOptions& options) {
  Model ports = model;
  ports.graph = {.inputs = core.inputs};
  if (options.files.empty()) return {made_up_runs(ports, core, options)};

  Thinner thinner;
  const std::vector<InputSetting> settings = settings_of(ports, options);
  const auto source = std::ranges::find(settings, InputSetting::Kind::records, &InputSetting::kind);
  if (std::ranges::count(settings, InputSetting::Kind::records, &InputSetting::kind) == 1) {
    InputOptions others = options;
    others.files = erased(others.files, source - settings.begin());
    read_records(ports, *source, others, thinner);
  } else {
    read_arrays(ports, core, options, thinner);
  }

  SampleSet set{{}, thinner.offered};
  for (const GivenInputs& sample : thinner.kept) {
    const GivenInputs given = fitted_to_batch(core, sample);
    const Ints open = open_inputs(given);
    if (!open.empty() && !options.random)
      fail(code::usage, "calibration needs real data for every input, and -i gives none for \"{}\"",
           core.inputs[open[0]].name());
    set.runs.push_back(open.empty() ? mapped(given, [](const auto& input) { return input.value(); })
                                    : random_inputs(core, given, options.seed + set.runs.size(), stated_sizes(model)));
  }
  return set;
}

}  // namespace nncv
