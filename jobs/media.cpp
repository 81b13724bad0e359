#include "jobs/media.h"

#include <cmath>

#include "formats/images/image.h"
#include "formats/io/staging.h"
#include "formats/io/words.h"
#include "formats/tensors/sound.h"

namespace nncv {
namespace {

/// With exactly so many axes, if only axes of size 1 in front are in the way.
std::optional<Tensor> with_rank(const Tensor& values, int64_t rank) {
  const Ints extents = last(concat(Ints(rank, 1), values.extents()), rank);
  return product(extents) == values.count() && values.count() > 0 ? std::optional(values.reshaped(extents))
                                                                  : std::nullopt;
}

/// As [height, width, channels].
Tensor as_picture(const Value& output, const Tensor& values) {
  if (const auto planes = with_rank(values, 3); planes && values.rank() > 1) {
    for (const int64_t channels : {3, 1, 4, 2}) {
      if (planes->extents()[0] == channels) return planes->transposed({1, 2, 0});
      if (planes->extents()[2] == channels) return *planes;
    }
  }
  fail(code::usage, "\"{}\" has shape {}, which is not that of one picture with 1 to 4 channels", output.name(),
       values.extents());
}

void expect_no_nan(const Value& output, const Reals& values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    fail(code::nan_appears, "\"{}\" holds NaN, which a picture or a sound cannot", output.name());
}

}  // namespace

bool is_media_file_name(const Path& path) { return extension_of(path) == ".png" || extension_of(path) == ".wav"; }

void check_media_target(const Path& path, const Values& outputs, const MediaOptions& options) {
  if (outputs.size() != 1 || !outputs[0].type().is_tensor() || outputs[0].dtype() == DType::string)
    fail(code::usage, "a {} file holds one array of numbers, but the outputs are {}; pick one with --output",
         extension_of(path), mapped(outputs, &Value::name));
  if (extension_of(path) == ".wav" && options.sample_rate == 0)
    fail(code::usage, "nothing says how many samples a second {} has; pass --sample-rate", path.string());
  if (!options.range.empty() && (options.range.size() != 2 || options.range[0] == options.range[1]))
    fail(code::usage, "--out-range takes the values of black and white, as in -1,1");
}

Tensor as_sound(const Value& output, const Tensor& values) {
  constexpr int64_t most_channels = 8;
  const auto matrix = with_rank(values, 2);
  if (!matrix || std::ranges::min(matrix->extents()) > most_channels ||
      (!is_float(values.dtype()) && values.dtype() != DType::int16))
    fail(code::usage, "\"{}\" is {}, which is not one sound of floats or int16", output.name(), type_of(values));

  const Tensor sound = matrix->extents()[0] < matrix->extents()[1] ? matrix->transposed({1, 0}) : *matrix;
  const double full_scale = is_float(sound.dtype()) ? 1 : 0x1p15;
  const Reals samples = mapped(sound.reals(), [&](double sample) { return sample / full_scale; });
  expect_no_nan(output, samples);
  return Tensor::of(DType::float32, sound.extents(), samples);
}

void save_sound(const Path& path, const Tensor& sound, const MediaOptions& options) {
  const Staging staging(path);
  write_wav(staging.path(), sound, options.sample_rate, options.has_fine_samples);
  staging.commit();
}

void save_picture(const Path& path, const Value& output, const Tensor& values, const MediaOptions& options) {
  const Tensor picture = as_picture(output, values);
  const Reals range = options.range.empty() ? Reals{0, is_integer(picture.dtype()) ? 255.0 : 1} : options.range;
  Reals levels = picture.reals();
  expect_no_nan(output, levels);

  // Models overshoot, and that is clipped. Values far outside are of another range, and clipping would lose them.
  const auto level_of = [&](double value) { return (value - range[0]) / (range[1] - range[0]); };
  const double overshoot = is_float(picture.dtype()) ? 0.5 : 0;
  const auto [least, most] = std::ranges::minmax(levels);
  if (options.range.empty() && (level_of(least) < -overshoot || level_of(most) > 1 + overshoot))
    fail(code::usage,
         "\"{}\" goes from {:.3g} to {:.3g}, but black is {} and white is {}; say what they are with --out-range",
         output.name(), least, most, range[0], range[1]);
  for (double& level : levels) level = std::round(std::clamp(level_of(level), 0.0, 1.0) * UINT8_MAX);

  const size_t channels = picture.extents()[2];
  for (size_t k = 0; k < levels.size() && options.is_bgr && channels >= 3; k += channels)
    std::swap(levels[k], levels[k + 2]);
  const Staging staging(path);
  write_file(staging.path(), {encode_png(Tensor::of(DType::uint8, picture.extents(), levels))});
  staging.commit();
}

}  // namespace nncv
