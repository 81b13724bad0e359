#include <cmath>

#include "reference/families.h"
#include "reference/window.h"

namespace nncv::reference {
namespace {

/// Visits the input positions under each window, and how many it covers with padding. A global pool has one window.
void for_each_window(const Call& call, const std::function<void(const Ints& positions, int64_t padded_count)>& visit) {
  const Ints image = drop(call.input(0).extents(), 2), extents = call.extents();
  const Attributes whole_image = {{"kernel_shape", image}};
  const Taps taps(call.has("kernel_shape") ? ops::Window(call) : ops::Window(AttributeReader(whole_image)), image,
                  drop(extents, 2));
  Ints positions;
  for (int64_t plane = 0; plane < extents[0] * extents[1]; ++plane) {
    for (int64_t place = 0; place < taps.place_count; ++place) {
      positions.clear();
      int64_t padded_count = 0;
      for (int64_t tap = 0; tap < taps.tap_count; ++tap) {
        if (taps.at(tap, place) >= 0) positions.push_back((plane * taps.image_size) + taps.at(tap, place));
        if (taps.at(tap, place) != Taps::overhang) ++padded_count;
      }
      visit(positions, padded_count);
    }
  }
}

// Where each element would lie if every image were stored column by column.
Ints column_major_positions(const Ints& extents) {
  Ints strides = strides_of(extents);
  for (size_t axis = 2; axis < extents.size(); ++axis)
    strides[axis] = axis == 2 ? 1 : strides[axis - 1] * extents[axis - 1];
  return strided_positions(extents, strides);
}

void max_pool(Call& call) {
  const Reals x = call.input(0).reals();
  const Ints reported = call.flag("storage_order", false) ? column_major_positions(call.input(0).extents()) : Ints{};
  Reals y;
  Ints winners;
  for_each_window(call, [&](const Ints& positions, int64_t) {
    int64_t best = -1;
    for (const int64_t k : positions)
      if (best < 0 || x[k] > x[best] || (std::isnan(x[k]) && !std::isnan(x[best]))) best = k;
    y.push_back(best < 0 ? lowest_of(call.dtype()) : x[best]);
    winners.push_back(best < 0 || reported.empty() ? best : reported[best]);
  });
  call.set_values(0, y);
  call.set_values(1, winners);
}

void average_pool(Call& call) {
  const bool counts_padding = call.flag("count_include_pad", false);
  const Reals x = call.input(0).reals();
  Reals y;
  for_each_window(call, [&](const Ints& positions, int64_t padded_count) {
    double sum = 0;
    for (const int64_t k : positions) sum += x[k];
    y.push_back(sum / static_cast<double>(counts_padding ? padded_count : std::ssize(positions)));
  });
  call.set_values(0, y);
}

void lp_pool(Call& call) {
  const double p = call.real("p");
  const Reals x = call.input(0).reals();
  Reals y;
  for_each_window(call, [&](const Ints& positions, int64_t) {
    double sum = 0;
    for (const int64_t k : positions) sum += std::pow(std::abs(x[k]), p);
    y.push_back(std::pow(sum, 1 / p));
  });
  call.set_values(0, y);
}

}  // namespace

Kernels pooling() {
  return {
      {"MaxPool", max_pool},         {"GlobalMaxPool", max_pool},
      {"AveragePool", average_pool}, {"GlobalAveragePool", average_pool},
      {"LpPool", lp_pool},           {"GlobalLpPool", lp_pool},
  };
}

}  // namespace nncv::reference
