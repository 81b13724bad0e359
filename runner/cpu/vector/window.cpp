#include "runner/cpu/vector/window.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/window.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

/// A pixel is loaded once for a whole group of overlapping taps.
template <bool takes_maximum, int overlap, int pixels, int width>
HWY_INLINE void slide_tile(const Slide& slide, std::span<const Tap> taps, const Sink& sink, int64_t pixel,
                           int64_t channel, int64_t last_count) {
  Tile<pixels, width> tile(sink, channel, last_count);
  if constexpr (takes_maximum) tile.change([](Vector) { return all(-HUGE_VALF); });
  const int64_t step = slide.step;
  const float* window = slide.x + (pixel * step) + channel;
  for (const Tap* group = taps.data(); group != taps.data() + taps.size(); group += overlap) {
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      Vector weights[overlap];
      NNCV_UNROLL for (int t = 0; t < overlap; ++t) weights[t] =
          takes_maximum ? all(0) : load(group[t].weights + channel + (v * lanes));
      NNCV_UNROLL for (int at = 0; at < pixels + overlap - 1; ++at) {
        const Vector x = tile.load_part(window + group->offset + (at * step), v);
        NNCV_UNROLL for (int t = 0; t < overlap; ++t) {
          if (t > at || at - t >= pixels) continue;
          Vector& sum = tile.sums[at - t][v];
          sum = takes_maximum ? larger(x, sum) : hn::MulAdd(x, weights[t], sum);
        }
      }
    }
  }
  tile.put(sink, pixel);
}

template <bool takes_maximum, int overlap, int pixels>
HWY_NOINLINE void slide_pixels(const Slide& slide, std::span<const Tap> taps, const Sink& sink, int64_t pixel,
                               int64_t end) {
  // The sums, a group's weights and one pixel fill sixteen registers.
  constexpr int width = std::min((15 - overlap) / pixels, 4);
  const int64_t channels = slide.channels;
  for (; pixel + pixels <= end; pixel += pixels) {
    int64_t channel = 0;
    for (; channel + (width * lanes) <= channels; channel += width * lanes)
      slide_tile<takes_maximum, overlap, pixels, width>(slide, taps, sink, pixel, channel, lanes);
    if (width > 2 && channel + (2 * lanes) <= channels) {
      slide_tile<takes_maximum, overlap, pixels, 2>(slide, taps, sink, pixel, channel, lanes);
      channel += 2 * lanes;
    }
    if (channel + lanes <= channels) {
      slide_tile<takes_maximum, overlap, pixels, 1>(slide, taps, sink, pixel, channel, lanes);
      channel += lanes;
    }
    if (channel < channels)
      slide_tile<takes_maximum, overlap, pixels, 1>(slide, taps, sink, pixel, channel, channels % lanes);
  }
  if constexpr (pixels > 1)
    if (pixel < end) slide_pixels<takes_maximum, 1, pixels / 2>(slide, taps, sink, pixel, end);
}

template <bool takes_maximum>
void slide_row(const Slide& slide, const Sink& sink) {
  for (const Stretch& stretch : slide.stretches) {
    auto* kernel = slide_pixels<takes_maximum, 1, 4>;
    if (!takes_maximum && stretch.overlap == 3) kernel = slide_pixels<false, 3, 4>;
    if (!takes_maximum && stretch.overlap == 5) kernel = slide_pixels<false, 5, 4>;
    kernel(slide, stretch.taps, sink, stretch.first, stretch.first + stretch.count);
  }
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
