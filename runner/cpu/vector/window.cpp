#include "runner/cpu/vector/window.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/window.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

template <bool takes_maximum, int pixels, int width>
HWY_INLINE void slide_tile(const Slide& slide, std::span<const Tap> taps, const Sink& sink, int64_t pixel,
                           int64_t channel, int64_t last_count) {
  Tile<pixels, width> tile(sink, channel, last_count);
  if constexpr (takes_maximum) {
    NNCV_UNROLL for (int k = 0; k < pixels * width; ++k) tile.sums[k / width][k % width] = all(-HUGE_VALF);
  }
  const int64_t step = slide.step;
  const float* window = slide.x + (pixel * step) + channel;
  for (const Tap& tap : taps) {
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      const Vector weight = takes_maximum ? all(0) : load(tap.weights + channel + (v * lanes));
      NNCV_UNROLL for (int p = 0; p < pixels; ++p) {
        const Vector x = tile.load_part(window + tap.offset + (p * step), v);
        tile.sums[p][v] = takes_maximum ? larger(x, tile.sums[p][v]) : hn::MulAdd(x, weight, tile.sums[p][v]);
      }
    }
  }
  tile.put(sink, pixel);
}

template <bool takes_maximum, int pixels>
HWY_NOINLINE void slide_pixels(const Slide& slide, std::span<const Tap> taps, const Sink& sink, int64_t pixel,
                               int64_t end) {
  // As many as there are registers for, since each tap's weights serve all pixels and its address all vectors.
  constexpr int width = pixels > 2 ? 3 : 4;
  const int64_t channels = slide.channels;
  for (; pixel + pixels <= end; pixel += pixels) {
    int64_t channel = 0;
    for (; channel + (width * lanes) <= channels; channel += width * lanes)
      slide_tile<takes_maximum, pixels, width>(slide, taps, sink, pixel, channel, lanes);
    if (channel + (2 * lanes) <= channels) {
      slide_tile<takes_maximum, pixels, 2>(slide, taps, sink, pixel, channel, lanes);
      channel += 2 * lanes;
    }
    if (channel + lanes <= channels) {
      slide_tile<takes_maximum, pixels, 1>(slide, taps, sink, pixel, channel, lanes);
      channel += lanes;
    }
    if (channel < channels) slide_tile<takes_maximum, pixels, 1>(slide, taps, sink, pixel, channel, channels % lanes);
  }
  if constexpr (pixels > 1)
    if (pixel < end) slide_pixels<takes_maximum, pixels / 2>(slide, taps, sink, pixel, end);
}

template <bool takes_maximum>
void slide_row(const Slide& slide, const Sink& sink) {
  for (const Stretch& stretch : slide.stretches)
    slide_pixels<takes_maximum, 4>(slide, stretch.taps, sink, stretch.first, stretch.first + stretch.count);
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT_T(weighted_sums, slide_row<false>);
HWY_EXPORT_T(maxima, slide_row<true>);

void slide_weighted_sum(const Slide& slide, const Sink& sink) { HWY_DYNAMIC_DISPATCH_T(weighted_sums)(slide, sink); }

void slide_maximum(const Slide& slide, const Sink& sink) { HWY_DYNAMIC_DISPATCH_T(maxima)(slide, sink); }

}  // namespace nncv::cpu::vector
#endif
