#include "inputs/image.h"

#include <cmath>

#include "formats/images/pixel_convention.h"
#include "inputs/pixel_values.h"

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

Resampling resampling_for(const ImageOptions& options, const PixelConvention& stored) {
  if (options.resampling.empty()) return stored.resampling.value_or(Resampling::bicubic);
  return options.resampling == "bilinear" ? Resampling::bilinear : Resampling::bicubic;
}

Tensor middle_of(const Tensor& image, int64_t height, int64_t width) {
  const Ints &extents = image.extents(), strides = strides_of(extents);
  if (extents[0] < height || extents[1] < width)
    fail(code::bad_input, "the model crops {} by {} pixels out of an image of only {} by {}", width, height, extents[1],
         extents[0]);
  const int64_t top = (extents[0] - height) / 2, left = (extents[1] - width) / 2;
  return image.strided({height, width, extents[2]}, strides, (top * strides[0]) + (left * strides[1]));
}

// Resized and cropped as the model says. Halves round to even, as in Python.
Tensor framed(Tensor image, const PixelConvention& stored, Resampling resampling) {
  Reals size = stored.size;
  if (size.size() == 1) {
    const Ints own = first(image.extents(), 2);
    const double scale = size[0] / static_cast<double>(std::ranges::min(own));
    size = mapped(own, [&](int64_t side) { return std::nearbyint(static_cast<double>(side) * scale); });
  }
  if (!size.empty()) image = resized(image, std::llround(size[0]), std::llround(size[1]), resampling);
  return stored.crop.empty() ? image : middle_of(image, std::llround(stored.crop[0]), std::llround(stored.crop[1]));
}

Tensor fitted_to(const Layout& layout, Tensor image, const PixelConvention& stored, Resampling resampling) {
  const int64_t own_channels = image.extents()[2] >= 3 ? 3 : 1;
  // A mean for each channel says how many the model wants.
  const int64_t usual_channels = stored.mean.size() > 1 ? std::ssize(stored.mean) : own_channels;
  image = with_channels(image, layout.channels.is_constant() ? layout.channels.value() : usual_channels);
  // The input's own size goes before a stored one, and resizing twice would blur.
  if (!stored.crop.empty() || !is_fixed({layout.height, layout.width})) image = framed(image, stored, resampling);

  const int64_t old_height = image.extents()[0], old_width = image.extents()[1];
  const auto size = [](const Dim& wanted, int64_t own, const Dim& other_wanted, int64_t other_own) -> int64_t {
    if (wanted.is_constant()) return wanted.value();
    if (!other_wanted.is_constant()) return own;
    return std::max(1LL, std::llround(static_cast<double>(own) * other_wanted.value() / other_own));
  };
  return resized(image, size(layout.height, old_height, layout.width, old_width),
                 size(layout.width, old_width, layout.height, old_height), resampling);
}

// A network of dense layers takes the pixels in a row, which says nothing of the size that it wants.
Tensor row_for(const Value& input, const Tensor& image, const ImageOptions& options, const Metadata& metadata) {
  const int64_t height = image.extents()[0], width = image.extents()[1];
  if (input.dim(1) != height * width)
    fail(code::bad_input, "the input \"{}\" takes {} values in a row, but the image has {} by {} pixels", input.name(),
         input.dim(1), width, height);
  return pixel_values(with_channels(image, 1), input, false, options, metadata).reshaped({1, height * width});
}

}  // namespace

Tensor image_for(const Value& input, const Path& file, const ImageOptions& options, const Metadata& metadata) {
  if (!input.has_shape())
    fail(code::needs_shape, "the input \"{}\" has no shape to fit an image to; give one with --shape", input.name());
  if (product(input.shape()) == 0) fail(code::bad_input, "the input \"{}\" has no room for an image", input.name());
  const Tensor image = read_image(map_file(file).view);
  if (input.rank() == 2 && input.dim(1).is_constant()) {
    const bool is_batch = input.dim(0) == 1 || !input.dim(0).is_constant();
    if (is_batch || input.dim(1) == product(first(image.extents(), 2))) return row_for(input, image, options, metadata);
  }

  const Layout layout = layout_of(input);
  const PixelConvention stored = stored_pixels(metadata);
  const Tensor fitted = fitted_to(layout, image, stored, resampling_for(options, stored));
  const Tensor values = pixel_values(fitted, input, layout.is_channels_last, options, metadata);
  return values.reshaped(last(values.extents(), input.rank()));
}

}  // namespace nncv
