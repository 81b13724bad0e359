#include "inputs/sound.h"

#include <cmath>

#include "formats/io/words.h"
#include "formats/tensors/sound.h"
#include "graph/base/numbers.h"
#include "inputs/arrangement.h"

namespace nncv {
namespace {

Tensor mixed_down(const Tensor& sound) {
  const int64_t length = sound.extents()[0], channels = sound.extents()[1];
  const Reals samples = sound.reals();
  Reals means(length);
  for (int64_t k = 0; k < sound.count(); ++k) means[k / channels] += samples[k] / static_cast<double>(channels);
  return Tensor::of(DType::float64, {length, 1}, means);
}

Tensor in_type_of(const Value& input, const Tensor& samples) {
  if (is_float(input.dtype())) return samples.cast(input.dtype());
  if (input.dtype() != DType::int16)
    fail(code::bad_input, "the input \"{}\" is {}, which cannot hold sound", input.name(), input.dtype());
  const auto whole = [](double sample) { return std::clamp(std::round(sample * 0x1p15), -0x1p15, 0x1p15 - 1); };
  return Tensor::of(DType::int16, samples.extents(), mapped(samples.reals(), whole));
}

bool names_a_rate(const std::string& name) {
  return std::ranges::contains(std::array{"sr", "sample_rate", "sampling_rate", "samplerate"}, lower_case(name));
}

}  // namespace

Tensor sound_for(const Value& input, const Tensor& sound) {
  const int64_t length = sound.extents()[0];
  if (!input.has_shape()) return in_type_of(input, mixed_down(sound)).reshaped({1, length});

  // Of three axes, a short one after the batch is that of the channels.
  constexpr int64_t most_channels = 8;
  const Shape& shape = input.shape();
  for (int64_t axis = 1; axis < 3 && input.rank() == 3; ++axis) {
    const int64_t channels = shape[axis].is_constant() ? shape[axis].value() : 1;
    if (channels < 2 || channels > most_channels || channels == length) continue;
    if (sound.extents()[1] != channels && sound.extents()[1] != 1)
      fail(code::bad_input, "the input \"{}\" takes {} channels, but the sound has {}", input.name(), channels,
           sound.extents()[1]);
    const Tensor all = sound.broadcast({length, channels}).reshaped({1, length, channels});
    return in_type_of(input, axis == 1 ? all.transposed({0, 2, 1}) : all);
  }

  // The free sizes before the last are the batch and the channels.
  const auto is_open = [](const Dim& size) { return !size.is_constant(); };
  Shape sample = input.rank() > 1 ? replaced(shape, 0, 1) : shape;
  while (std::ranges::count_if(sample, is_open) > 1) *std::ranges::find_if(sample, is_open) = 1;
  const auto extents = arranged(sample, {length});
  if (!extents)
    fail(code::bad_input,
         "the input \"{}\" has shape {}, which {} samples do not fit; --frame says how many to take at a time",
         input.name(), shape, length);
  return in_type_of(input, mixed_down(sound)).reshaped(*extents);
}

std::optional<int64_t> stated_rate(const Model& model, const GivenInputs& given) {
  for (size_t k = 0; k < given.size(); ++k)
    if (given[k] && names_a_rate(model.graph.inputs[k].name()) && given[k]->tensor().count() == 1)
      return given[k]->tensor().integer();
  for (const auto& [key, value] : model.metadata)
    if (names_a_rate(key)) return parse_number<int64_t>(value);
  return std::nullopt;
}

void expect_stated_rate(const Model& model, const GivenInputs& given, const Path& recording) {
  const int64_t rate = SoundReader(recording).rate(), wanted = stated_rate(model, given).value_or(rate);
  if (rate != wanted)
    fail(code::bad_input, "{} has {} samples a second, but the model is set to {}; resample it first",
         recording.string(), rate, wanted);
}

}  // namespace nncv
