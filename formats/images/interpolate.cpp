// Resizes as OpenCV does: each new pixel is made of the few nearest to it, however much the picture shrinks.
#include <cmath>

#include "formats/images/codecs.h"

namespace nncv {
namespace {

double weight_at(double distance, bool is_cubic) {
  const double x = std::abs(distance);
  if (!is_cubic) return 1 - x;
  // Keys's cubic, with a = -0.75.
  return x < 1 ? (((1.25 * x) - 2.25) * x * x) + 1 : -0.75 * (((((x - 5) * x) + 8) * x) - 4);
}

/// The pixels along one axis that a new one is made of, and their weights. The edges are repeated.
using Neighbours = std::vector<std::pair<int64_t, double>>;

std::vector<Neighbours> neighbours_for(int64_t old_size, int64_t new_size, bool is_cubic) {
  const int64_t radius = is_cubic ? 2 : 1;
  return mapped(iota(0, new_size), [&](int64_t position) {
    const double centre = ((position + 0.5) * old_size / new_size) - 0.5;
    const auto next = static_cast<int64_t>(std::floor(centre)) + 1;
    return mapped(iota(next - radius, next + radius), [&](int64_t pixel) {
      return std::pair(std::clamp<int64_t>(pixel, 0, old_size - 1), weight_at(pixel - centre, is_cubic));
    });
  });
}

template <class Sample>
void interpolate_into(Tensor& result, const Tensor& image, bool is_cubic) {
  const int64_t width = image.extents()[1], channels = image.extents()[2];
  const auto all_rows = neighbours_for(image.extents()[0], result.extents()[0], is_cubic);
  const auto all_columns = neighbours_for(width, result.extents()[1], is_cubic);
  const auto* from = image.data<Sample>();
  auto* to = result.mutable_data<Sample>();
  for (const auto& [rows, columns, channel] :
       std::views::cartesian_product(all_rows, all_columns, std::views::iota(int64_t{0}, channels))) {
    double sum = 0;
    for (const auto& [row, row_weight] : rows)
      for (const auto& [column, weight] : columns)
        sum += row_weight * weight * from[(((row * width) + column) * channels) + channel];
    *to++ = std::clamp<int64_t>(std::llround(sum), 0, std::numeric_limits<Sample>::max());
  }
}

}  // namespace

Tensor interpolated(const Tensor& image, int64_t height, int64_t width, bool is_cubic) {
  Tensor result = blank_image(image.dtype(), height, width, image.extents()[2]);
  if (image.dtype() == DType::uint8)
    interpolate_into<uint8_t>(result, image, is_cubic);
  else
    interpolate_into<uint16_t>(result, image, is_cubic);
  return result;
}

}  // namespace nncv
