// Resizes one axis after the other, in fixed point, and rounds in between: models are trained on what Pillow gives.
#include <cmath>
#include <limits>

#include "formats/images/codecs.h"

namespace nncv {
namespace {

constexpr int fraction_bits = 22;

double radius_of(Resampling resampling) { return resampling == Resampling::bilinear ? 1 : 2; }

double filter(Resampling resampling, double distance) {
  const double x = std::abs(distance);
  if (x >= radius_of(resampling)) return 0;
  if (resampling == Resampling::bilinear) return 1 - x;
  // Keys's cubic, with a = -0.5.
  return x < 1 ? (((1.5 * x) - 2.5) * x * x) + 1 : -0.5 * (((((x - 5) * x) + 8) * x) - 4);
}

/// The run of pixels that one new pixel is made of.
struct Taps {
  int64_t first;
  Ints weights;
};

std::vector<Taps> taps_for(int64_t old_size, int64_t new_size, Resampling resampling) {
  const double step = static_cast<double>(old_size) / static_cast<double>(new_size), widening = std::max(step, 1.0);
  const double radius = radius_of(resampling) * widening;
  return mapped(iota(0, new_size), [&](int64_t position) {
    const double centre = (position + 0.5) * step;
    const int64_t first = std::max<int64_t>(std::llround(centre - radius), 0);
    const int64_t end = std::min<int64_t>(std::llround(centre + radius), old_size);
    const auto weights =
        mapped(iota(first, end), [&](int64_t pixel) { return filter(resampling, (pixel + 0.5 - centre) / widening); });
    const double total = std::ranges::fold_left(weights, 0.0, std::plus{});
    return Taps{first, mapped(weights, [&](double weight) -> int64_t {
                  return std::llround(std::ldexp(weight / total, fraction_bits));
                })};
  });
}

template <class Sample>
void resample(const Tensor& image, int64_t axis, const std::vector<Taps>& all_taps, Sample* to) {
  const int64_t stride = strides_of(image.extents())[axis];
  const auto *line = image.data<Sample>(), *end = line + image.count();
  for (; line != end; line += image.extents()[axis] * stride) {
    for (const Taps& taps : all_taps) {
      for (int64_t offset = 0; offset < stride; ++offset) {
        int64_t position = (taps.first * stride) + offset, sum = 1 << (fraction_bits - 1);
        for (const int64_t weight : taps.weights) {
          sum += weight * line[position];
          position += stride;
        }
        *to++ = std::clamp<int64_t>(sum >> fraction_bits, 0, std::numeric_limits<Sample>::max());
      }
    }
  }
}

Tensor resized_along(const Tensor& image, int64_t axis, int64_t size, Resampling resampling) {
  if (image.extents()[axis] == size) return image;
  const Ints extents = replaced(image.extents(), axis, size);
  Tensor result = blank_image(image.dtype(), extents[0], extents[1], extents[2]);
  const std::vector<Taps> taps = taps_for(image.extents()[axis], size, resampling);
  if (image.dtype() == DType::uint8)
    resample(image, axis, taps, result.mutable_data<uint8_t>());
  else
    resample(image, axis, taps, result.mutable_data<uint16_t>());
  return result;
}

Tensor resized_along_both(const Tensor& image, int64_t height, int64_t width, Resampling resampling) {
  // The order shows in the rounding. Since version 13, Pillow starts with the rows if that saves much work.
  const int64_t rows_lost = image.extents()[0] - height, columns_lost = image.extents()[1] - width;
  if (rows_lost > 0 && rows_lost > 2 * columns_lost)
    return resized_along(resized_along(image, 0, height, resampling), 1, width, resampling);
  return resized_along(resized_along(image, 1, width, resampling), 0, height, resampling);
}

}  // namespace

// The colour of a pixel counts as much as it shows.
Tensor resized(const Tensor& image, int64_t height, int64_t width, Resampling resampling) {
  if (first(image.extents(), 2) == Ints{height, width}) return image;
  if (resampling == Resampling::opencv_linear || resampling == Resampling::opencv_cubic)
    return interpolated(image, height, width, resampling == Resampling::opencv_cubic);
  return unpremultiplied(resized_along_both(premultiplied(image), height, width, resampling));
}

}  // namespace nncv
