#include "reference/families.h"
#include "reference/window.h"

namespace nncv::reference {
namespace {

void convolve(Call& call) {
  const Reals bias = call.reals_or(2, call.extents()[1], 0);
  call.set_values(
      0, convolved(call.input(0), call.input(1), bias, ops::Window(call), call.integer("group"), call.extents()));
}

// The window slides over the output here, and each element of the input is one of its places.
void convolve_transposed(Call& call) {
  const Ints extents = call.extents();
  const Tensor &x = call.input(0), &weight = call.input(1);
  const Taps taps(ops::Window(call), drop(extents, 2), drop(x.extents(), 2));
  const int64_t channels = x.extents()[1], filters = weight.extents()[1], per_group = channels / call.integer("group");
  const Reals images = x.reals(), weights = weight.reals(), bias = call.reals_or(2, extents[1], 0);

  Reals y(product(extents));
  for (size_t k = 0; k < y.size(); ++k) y[k] = bias[k / taps.image_size % extents[1]];
  for (int64_t image = 0; image < extents[0] * channels; ++image) {
    for (int64_t filter = 0; filter < filters; ++filter) {
      double* target = y.data() + (((image / per_group * filters) + filter) * taps.image_size);
      for (int64_t tap = 0; tap < taps.tap_count; ++tap) {
        const double factor = weights[(((image % channels * filters) + filter) * taps.tap_count) + tap];
        for (int64_t place = 0; place < taps.place_count; ++place)
          if (taps.at(tap, place) >= 0)
            target[taps.at(tap, place)] += factor * images[(image * taps.place_count) + place];
      }
    }
  }
  call.set_values(0, y);
}

}  // namespace

Kernels convolution() {
  return {
      {"Conv", convolve},
      {"ConvTranspose", convolve_transposed},
  };
}

}  // namespace nncv::reference
