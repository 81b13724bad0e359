#pragma once

#include "graph/ops/window.h"
#include "reference/call.h"

namespace nncv::reference {

/// Which element of an image each position of a kernel meets, at each place of the window.
class Taps {
 public:
  /// Both are extents of the axes that the window slides over.
  Taps(const ops::Window& window, const Ints& image, const Ints& places);

  static constexpr int64_t padding = -1;
  /// Past even the padding, where only a window that `ceil_mode` added reaches.
  static constexpr int64_t overhang = -2;

  [[nodiscard]] int64_t at(int64_t tap, int64_t place) const { return positions_[(tap * place_count) + place]; }

  int64_t tap_count, place_count, image_size;

 private:
  Ints positions_;
};

/// Convolves with zeros for padding, and adds a bias for each output channel.
Reals convolved(const Tensor& x, const Tensor& weight, const Reals& bias, const ops::Window& window, int64_t groups,
                const Ints& extents);

}  // namespace nncv::reference
