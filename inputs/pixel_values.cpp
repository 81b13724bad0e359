#include "inputs/pixel_values.h"

#include <cmath>

#include "formats/images/pixel_convention.h"

namespace nncv {
namespace {

using Range = std::pair<double, double>;

Reals per_channel(Reals numbers, double absent, int64_t channels, std::string_view flag) {
  if (numbers.size() <= 1) numbers.assign(channels, numbers.empty() ? absent : numbers[0]);
  if (std::ssize(numbers) != channels)
    fail(code::usage, "{} gives {} numbers, but the input has {} channels", flag, numbers.size(), channels);
  return numbers;
}

// The model's mean and deviation belong together and to its range, so a flag for any of the three replaces both.
ImageOptions with_stored_statistics(ImageOptions options, const PixelConvention& stored) {
  if (options.range || !options.mean.empty() || !options.deviation.empty()) return options;
  options.mean = stored.mean;
  options.deviation = stored.deviation;
  return options;
}

// Floats are between 0 and 1, and integers what a file of their width would hold.
Range range_for(const Value& input, DType dtype, const ImageOptions& options, const PixelConvention& stored) {
  const bool normalizes = !options.mean.empty() || !options.deviation.empty();
  // A range around 0 is a mean and a deviation already, and the user's take its place.
  std::optional<Range> range = normalizes && stored.range && stored.range->first < 0 ? std::nullopt : stored.range;
  if (options.range) range = {0, *options.range};
  if (is_float(dtype)) return range.value_or(Range(0, 1));

  if (!is_integer(dtype) || highest_of(dtype) < UINT8_MAX)
    fail(code::bad_input, "the input \"{}\" is {}, which cannot hold pixels", input.name(), dtype);
  if (normalizes || (range && (range->second > highest_of(dtype) || range->first < lowest_of(dtype))))
    fail(code::usage, "the input \"{}\" is {}, which cannot hold what --mean, --std or --pixel-range would give",
         input.name(), dtype);
  return range.value_or(Range(0, dtype == DType::uint16 ? UINT16_MAX : UINT8_MAX));
}

// Published statistics are of pixels up to 1 or up to 255, and nothing but their size says which.
void expect_same_range(const Reals& mean, const Reals& deviation, double white, const ImageOptions& options) {
  const Reals numbers = mapped(concat(mean, deviation), [](double number) { return std::abs(number); });
  const auto is_fraction = [](double number) { return number > 0 && number < 1; };
  constexpr double factor = 4;
  const bool is_too_large = !options.range && std::ranges::max(numbers) > factor * white;
  if (is_too_large || (white > factor && std::ranges::any_of(numbers, is_fraction)))
    fail(code::usage,
         "pixels go up to {}, but --mean and --std look like those of pixels up to {}; pass --pixel-range {}", white,
         is_too_large ? 255 : 1, is_too_large ? 255 : 1);
}

double light_of(double srgb) { return srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4); }

}  // namespace

Tensor pixel_values(const Tensor& image, const Value& input, bool is_channels_last, const ImageOptions& options,
                    const Metadata& metadata) {
  if (options.bgr && options.rgb) fail(code::usage, "--bgr and --rgb exclude each other");
  if (!options.range || (!options.bgr && !options.rgb)) expect_known_pixels(metadata);
  const PixelConvention stored = stored_pixels(metadata);
  const DType dtype = input.dtype() == DType::undefined ? DType::float32 : input.dtype();
  const int64_t channels = image.extents()[2], pixels = image.count() / channels;
  const ImageOptions used = with_stored_statistics(options, stored);
  const bool is_stored = used != options;
  const auto [black, white] = range_for(input, dtype, used, stored);
  const Reals mean = per_channel(used.mean, 0, channels, is_stored ? "the model's mean" : "--mean");
  const Reals deviation = per_channel(used.deviation, 1, channels, is_stored ? "the model's deviation" : "--std");
  if (std::ranges::contains(deviation, 0.0)) fail(code::usage, "--std cannot be 0");
  if (!is_stored) expect_same_range(mean, deviation, white, options);

  const bool rounds = !is_float(dtype), swaps = channels >= 3 && (options.bgr || (stored.is_bgr && !options.rgb));
  const double largest = highest_of(image.dtype());
  const std::vector<float> samples = image.values<float>();
  std::vector<float> values(samples.size());
  for (int64_t channel = 0; channel < channels; ++channel) {
    const bool is_alpha = channels % 2 == 0 && channel == channels - 1;
    const int64_t source = swaps && !is_alpha ? 2 - channel : channel;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      double sample = samples[(pixel * channels) + source];
      if (stored.is_linear && !is_alpha) sample = light_of(sample / largest) * largest;
      const double value = (black + (sample * (white - black) / largest) - mean[channel]) / deviation[channel];
      values[is_channels_last ? (pixel * channels) + channel : (channel * pixels) + pixel] =
          rounds ? std::round(value) : value;
    }
  }
  return Tensor::of(dtype, inserted(is_channels_last ? image.extents() : picked(image.extents(), {2, 0, 1}), 0, 1),
                    values);
}

}  // namespace nncv
