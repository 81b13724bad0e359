#include "reference/families.h"
#include "reference/window.h"

namespace nncv::reference {
namespace {

void columns_to_image(Call& call) {
  const ops::Window window(call, call.input(2).integers());
  const Ints image = drop(call.extents(), 2);
  const Ints places = mapped(iota(0, window.rank()), [&](int64_t axis) {
    const int64_t padded = image[axis] + window.pads[axis] + window.pads_after()[axis];
    return ((padded - window.span(axis)) / window.strides[axis]) + 1;
  });
  const Taps taps(window, image, places);
  with_number_type(call.dtype(), [&]<class T>(T) {
    const std::vector<T> x = call.input(0).values<T>();
    std::vector<T> y(product(call.extents()));
    for (int64_t k = 0; k < std::ssize(x); ++k) {
      const int64_t row = k / taps.place_count, position = taps.at(row % taps.tap_count, k % taps.place_count);
      if (position >= 0) y[(row / taps.tap_count * taps.image_size) + position] += x[k];
    }
    call.set_values(0, y);
  });
}

void max_unpool(Call& call) {
  const Ints smallest = to_extents(ops::unpooled_shape(to_shape(call.input(0).extents()), ops::Window(call)));
  const Ints positions = strided_positions(smallest, strides_of(call.extents())), indices = call.input(1).integers();
  const Reals x = call.input(0).reals();
  Reals y(product(call.extents()));
  for (size_t k = 0; k < x.size(); ++k) y[positions[checked_index(indices[k], std::ssize(positions))]] = x[k];
  call.set_values(0, y);
}

}  // namespace

Kernels unfolding() {
  return {
      {"Col2Im", columns_to_image},
      {"MaxUnpool", max_unpool},
  };
}

}  // namespace nncv::reference
