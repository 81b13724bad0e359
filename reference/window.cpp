#include "reference/window.h"

namespace nncv::reference {

Taps::Taps(const ops::Window& window, const Ints& image, const Ints& places)
    : tap_count(product(window.kernel)),
      place_count(product(places)),
      image_size(product(image)),
      positions_(product(Ints{tap_count, place_count})) {
  const Ints tap_strides = strides_of(window.kernel), place_strides = strides_of(places), after = window.pads_after();
  for (int64_t k = 0; k < std::ssize(positions_); ++k) {
    int64_t position = 0, outside = 0;
    for (int64_t axis = 0; axis < window.rank(); ++axis) {
      const int64_t tap = k / place_count / tap_strides[axis] % window.kernel[axis];
      const int64_t place = k % place_count / place_strides[axis] % places[axis];
      const int64_t index = (place * window.strides[axis]) + (tap * window.dilations[axis]) - window.pads[axis];
      if (index < 0 || index >= image[axis])
        outside = std::min(outside, index >= image[axis] + after[axis] ? overhang : padding);
      position = (position * image[axis]) + index;
    }
    positions_[k] = outside < 0 ? outside : position;
  }
}

Reals convolved(const Tensor& x, const Tensor& weight, const Reals& bias, const ops::Window& window, int64_t groups,
                const Ints& extents) {
  const Taps taps(window, drop(x.extents(), 2), drop(extents, 2));
  const int64_t channels = weight.extents()[1], filters = extents[1] / groups, depth = channels * taps.tap_count;
  const Reals images = x.reals(), weights = weight.reals();
  Reals y(product(extents)), columns(depth * taps.place_count);
  for (size_t k = 0; k < y.size(); ++k) y[k] = bias[k / taps.place_count % extents[1]];

  for (int64_t block = 0; block < extents[0] * groups; ++block) {
    auto column = columns.begin();
    for (int64_t row = 0; row < depth; ++row) {
      const double* image = images.data() + (((block * channels) + (row / taps.tap_count)) * taps.image_size);
      for (int64_t place = 0, tap = row % taps.tap_count; place < taps.place_count; ++place)
        *column++ = taps.at(tap, place) < 0 ? 0 : image[taps.at(tap, place)];
    }
    multiply_add(weights.data() + (block % groups * filters * depth), columns.data(),
                 y.data() + (block * filters * taps.place_count), filters, depth, taps.place_count);
  }
  return y;
}

}  // namespace nncv::reference
