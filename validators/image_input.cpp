#include "validators/image_input.h"

#include <cmath>

#include "formats/images/image.h"
#include "formats/words.h"
#include "graph/numbers.h"

namespace nncv {
namespace {

/// Where an input has its pixels. The sizes are free where the picture decides them.
struct Layout {
  Dim height, width, channels;
  bool is_channels_last = false;
};

// How likely a size is to be that of the channels. 2 or 4 may be a tiny picture's side too.
int likeness_to_channels(const Dim& size) {
  if (size == 1 || size == 3) return 3;
  if (size == 2 || size == 4) return 2;
  return size.is_constant() ? 0 : 1;
}

Layout layout_of(const Value& input) {
  const Shape& shape = input.shape();
  const Shape picture = last(shape, 3);
  if (shape.size() == 2) return {shape[0], shape[1], 1};
  if (shape.size() == 3 || shape.size() == 4) {
    const int as_first = likeness_to_channels(picture[0]), as_last = likeness_to_channels(picture[2]);
    // The first of three axes is likelier the batch of grey pictures than anything but RGB.
    if (shape.size() == 3 && as_last < 2 && picture[0] != 3) return {picture[1], picture[2], 1};
    if (as_last > as_first) return {picture[0], picture[1], picture[2], true};
    if (as_first > 0) return {picture[1], picture[2], picture[0]};
  }
  fail(code::bad_input, "the input \"{}\" has shape {}, which is not that of an image with 1 to 4 channels",
       input.name(), shape);
}

Tensor fitted_to(const Layout& layout, const Tensor& image, Resampling resampling) {
  const int64_t old_height = image.extents()[0], old_width = image.extents()[1];
  const auto size = [](const Dim& wanted, int64_t own, const Dim& other_wanted, int64_t other_own) -> int64_t {
    if (wanted.is_constant()) return wanted.value();
    if (!other_wanted.is_constant()) return own;
    return std::max(1LL, std::llround(static_cast<double>(own) * other_wanted.value() / other_own));
  };
  const int64_t own_channels = image.extents()[2] >= 3 ? 3 : 1;
  const int64_t channels = layout.channels.is_constant() ? layout.channels.value() : own_channels;
  return resized(with_channels(image, channels), size(layout.height, old_height, layout.width, old_width),
                 size(layout.width, old_width, layout.height, old_height), resampling);
}

Reals per_channel(const std::string& list, double absent, int64_t channels, std::string_view flag) {
  Reals numbers = mapped(comma_separated(list), [&](const std::string& part) {
    const auto number = parse_number<double>(part);
    if (!number || !std::isfinite(*number))
      fail(code::usage, "{} takes numbers, as in 0.5,0.4,0.3, not \"{}\"", flag, list);
    return *number;
  });
  if (numbers.size() <= 1) numbers.assign(channels, numbers.empty() ? absent : numbers[0]);
  if (std::ssize(numbers) != channels)
    fail(code::usage, "{} gives {} numbers, but the input has {} channels", flag, numbers.size(), channels);
  return numbers;
}

// Floats are between 0 and 1, and integers what a file of their width would hold.
double range_for(const Value& input, DType dtype, const ImageOptions& options) {
  if (is_float(dtype)) return options.range.value_or(1);
  if (!is_integer(dtype) || highest_of(dtype) < UINT8_MAX)
    fail(code::bad_input, "the input \"{}\" is {}, which cannot hold pixels", input.name(), dtype);
  const double range = options.range.value_or(dtype == DType::uint16 ? UINT16_MAX : UINT8_MAX);
  if (!options.mean.empty() || !options.deviation.empty() || range > highest_of(dtype))
    fail(code::usage, "the input \"{}\" is {}, which cannot hold what --mean, --std or --pixel-range would give",
         input.name(), dtype);
  return range;
}

// As [1, channels, height, width] or [1, height, width, channels].
Tensor values_of(const Tensor& image, const Value& input, bool is_channels_last, const ImageOptions& options) {
  const DType dtype = input.dtype() == DType::undefined ? DType::float32 : input.dtype();
  const int64_t channels = image.extents()[2], pixels = image.count() / channels;
  const double range = range_for(input, dtype, options), white = highest_of(image.dtype());
  const Reals mean = per_channel(options.mean, 0, channels, "--mean");
  const Reals deviation = per_channel(options.deviation, 1, channels, "--std");
  if (std::ranges::contains(deviation, 0.0)) fail(code::usage, "--std cannot be 0");

  const bool rounds = !is_float(dtype);
  const std::vector<float> samples = image.values<float>();
  std::vector<float> values(samples.size());
  for (int64_t channel = 0; channel < channels; ++channel) {
    const int64_t source = options.bgr && channels >= 3 && channel < 3 ? 2 - channel : channel;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const double value =
          ((samples[(pixel * channels) + source] * range / white) - mean[channel]) / deviation[channel];
      values[is_channels_last ? (pixel * channels) + channel : (channel * pixels) + pixel] =
          rounds ? std::round(value) : value;
    }
  }
  return Tensor::of(dtype, inserted(is_channels_last ? image.extents() : picked(image.extents(), {2, 0, 1}), 0, 1),
                    values);
}

// A network of dense layers takes the pixels in a row, which says nothing of the size that it wants.
Tensor row_for(const Value& input, const Tensor& image, const ImageOptions& options) {
  const int64_t height = image.extents()[0], width = image.extents()[1];
  if (input.dim(1) != height * width)
    fail(code::bad_input, "the input \"{}\" takes {} values in a row, but the image has {} by {} pixels", input.name(),
         input.dim(1), width, height);
  return values_of(with_channels(image, 1), input, false, options).reshaped({1, height * width});
}

}  // namespace

Tensor image_for(const Value& input, const Path& file, const ImageOptions& options) {
  if (!input.has_shape())
    fail(code::needs_shape, "the input \"{}\" has no shape to fit an image to; give one with --shape", input.name());
  if (product(input.shape()) == 0) fail(code::bad_input, "the input \"{}\" has no room for an image", input.name());
  const Tensor image = read_image(map_file(file).view);
  if (input.rank() == 2 && input.dim(1).is_constant()) {
    const bool is_batch = input.dim(0) == 1 || !input.dim(0).is_constant();
    if (is_batch || input.dim(1) == product(first(image.extents(), 2))) return row_for(input, image, options);
  }

  const Layout layout = layout_of(input);
  const Resampling resampling = options.resampling == "bilinear" ? Resampling::bilinear : Resampling::bicubic;
  const Tensor values = values_of(fitted_to(layout, image, resampling), input, layout.is_channels_last, options);
  return values.reshaped(last(values.extents(), input.rank()));
}

}  // namespace nncv
