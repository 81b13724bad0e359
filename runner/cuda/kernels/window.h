// A window that slides over each channel by itself: depthwise convolutions and pools.
#pragma once

#include <type_traits>

#include "runner/cuda/kernels/chain.h"

namespace nncv::cuda {

/// How the window moves along one axis. The default stands for an axis that is not there.
struct Slide {
  /// Gives the index of a window's first tap, plus `before`, from the place of its result.
  Axes start = {};
  int32_t size = 1, before = 0, after = 0, taps = 1, dilation = 1;
  /// From one tap to the next, in the image and in the weight.
  int32_t x_stride = 0, weight_stride = 0;

  /// The items of a pack whose tap lies from `low` up to `high`.
  [[nodiscard]] NNCV_INLINE Mask within(int32_t first, int32_t tap, int32_t low, int32_t high) const {
    Mask mask = 0;
    NNCV_UNROLL
    for (int item = 0; item < pack_size; ++item) {
      const int32_t index = first + (item * start.along[0]) + (tap * dilation);
      mask |= static_cast<Mask>(static_cast<uint32_t>(index - low) < static_cast<uint32_t>(high - low)) << item;
    }
    return mask;
  }
};

struct Window {
  enum class Mode : uint8_t { convolve, maximum, average, padded_average };
  static constexpr int axes = 3;

  Chain chain;
  Mode mode;
  /// The image's strides lead to each window's first tap, which may lie in the padding.
  Operand x, weight;
  Slide slides[axes];
  /// The maximum of a window that holds only padding.
  float lowest;

  /// Calls `visit` with each tap's offsets, and the items for which it lies in the image.
  template <class Visit>
  NNCV_INLINE void for_each_tap(const Spot& spot, bool with_padding, Visit visit) const {
    int32_t firsts[axes];
    NNCV_UNROLL
    for (int axis = 0; axis < axes; ++axis) firsts[axis] = dot(spot.place, slides[axis].start) - slides[axis].before;
    const auto inside = [&](int axis, int32_t tap) {
      const Slide& slide = slides[axis];
      return slide.within(firsts[axis], tap, with_padding ? -slide.before : 0,
                          slide.size + (with_padding ? slide.after : 0));
    };

    const int32_t x_start = dot(spot.place, x.strides), weight_start = dot(spot.place, weight.strides);
    for (int32_t plane = 0; plane < slides[0].taps; ++plane) {
      const Mask in_plane = spot.mask & inside(0, plane);
      for (int32_t row = 0; row < slides[1].taps; ++row) {
        const Mask in_row = in_plane & inside(1, row);
        const int32_t x_row = x_start + (plane * slides[0].x_stride) + (row * slides[1].x_stride);
        const int32_t weight_row = weight_start + (plane * slides[0].weight_stride) + (row * slides[1].weight_stride);
        for (int32_t tap = 0; tap < slides[2].taps; ++tap)
          visit(x_row + (tap * slides[2].x_stride), weight_row + (tap * slides[2].weight_stride),
                in_row & inside(2, tap));
      }
    }
  }

  [[nodiscard]] NNCV_INLINE Pack<float> convolved(const Spot& spot) const {
    Pack<float> sums = {};
    for_each_tap(spot, false, [&](int32_t x_offset, int32_t weight_offset, Mask mask) {
      const Pack<float> seen = load_floats(x, x_offset, mask), factors = load_floats(weight, weight_offset, spot.mask);
      sums = pack_of<float>([&](int item) { return sums.items[item] + (seen.items[item] * factors.items[item]); });
    });
    return sums;
  }

  [[nodiscard]] NNCV_INLINE Pack<float> maximum(const Spot& spot) const {
    Pack<float> most = pack_of<float>([](int) { return -INFINITY; });
    Mask met = 0;
    for_each_tap(spot, false, [&](int32_t offset, int32_t, Mask mask) {
      const Pack<float> seen = load_floats(x, offset, mask);
      most = pack_of<float>(
          [&](int item) { return has(mask, item) ? larger(most.items[item], seen.items[item]) : most.items[item]; });
      met |= mask;
    });
    return pack_of<float>([&](int item) { return has(met, item) ? most.items[item] : lowest; });
  }

  [[nodiscard]] NNCV_INLINE Pack<float> average(const Spot& spot) const {
    Pack<float> sums = {}, counts = {};
    for_each_tap(spot, false, [&](int32_t offset, int32_t, Mask mask) {
      sums = compute_each<Function::add>(sums, load_floats(x, offset, mask), 0);
    });
    for_each_tap(spot, mode == Mode::padded_average, [&](int32_t, int32_t, Mask mask) {
      counts = pack_of<float>([&](int item) { return counts.items[item] + (has(mask, item) ? 1.0F : 0.0F); });
    });
    return compute_each<Function::divide>(sums, counts, 0);
  }

  [[nodiscard]] NNCV_INLINE Pack<float> combined(const Spot& spot) const {
    if (mode == Mode::convolve) return convolved(spot);
    return mode == Mode::maximum ? maximum(spot) : average(spot);
  }

  NNCV_INLINE void run(uint32_t thread) const {
    const Spot spot = spot_of(chain, thread);
    finish(chain, spot, combined(spot));
  }
};

/// The usual convolution or maximum, several times faster: over two axes of an image whose channels lie together in
/// aligned packs. The items of a pack then share their taps. The weight is in float32.
template <Element element>
struct ChannelWindow {
  using Stored = std::conditional_t<element == Element::float16, Half, float>;

  Window window;

  template <class Combine>
  NNCV_INLINE Pack<float> folded(const Spot& spot, float initial, float of_padding, Combine combine) const {
    const Slide &down = window.slides[1], &across = window.slides[2];
    const int32_t top = dot(spot.place, down.start) - down.before, left = dot(spot.place, across.start) - across.before;
    const int32_t x_start = dot(spot.place, window.x.strides), weight_start = dot(spot.place, window.weight.strides);
    const auto is_inside = [](const Slide& slide, int32_t index) {
      return static_cast<uint32_t>(index) < static_cast<uint32_t>(slide.size);
    };
    Pack<float> total = pack_of<float>([&](int) { return initial; });
    bool has_met = false;
    for (int32_t row = 0; row < down.taps; ++row) {
      NNCV_UNROLL_BY(3)
      for (int32_t tap = 0; tap < across.taps; ++tap) {
        const bool meets =
            is_inside(down, top + (row * down.dilation)) && is_inside(across, left + (tap * across.dilation));
        Pack<float> seen = pack_of<float>([&](int) { return initial; });
        if (meets) seen = load_at_once<Stored>(window.x, x_start + (row * down.x_stride) + (tap * across.x_stride));
        total = combine(total, seen, weight_start + (row * down.weight_stride) + (tap * across.weight_stride));
        has_met |= meets;
      }
    }
    return has_met ? total : pack_of<float>([&](int) { return of_padding; });
  }

  NNCV_INLINE void run(uint32_t thread) const {
    const Spot spot = spot_of(window.chain, thread);
    const auto weighed = [&](const Pack<float>& sums, const Pack<float>& seen, int32_t offset) {
      const Pack<float> factors = load_at_once<float>(window.weight, offset);
      return pack_of<float>([&](int item) { return sums.items[item] + (seen.items[item] * factors.items[item]); });
    };
    const auto largest = [](const Pack<float>& most, const Pack<float>& seen, int32_t) {
      return compute_each<Function::maximum>(most, seen, 0);
    };
    finish(window.chain, spot,
           window.mode == Window::Mode::convolve ? folded(spot, 0, 0, weighed)
                                                 : folded(spot, -INFINITY, window.lowest, largest));
  }
};

}  // namespace nncv::cuda
