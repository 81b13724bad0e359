#include "runner/cpu/vector/window.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/window.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

enum class Work { maximum, depthwise, grouped };

/// A pixel is loaded once for a whole group of overlapping taps.
template <Work work, int overlap, int pixels, int width>
HWY_INLINE void pass_over_taps(Tile<pixels, width>& tile, std::span<const Tap> taps, const float* window, int64_t step,
                               int64_t first_weight) {
  for (const Tap* group = taps.data(); group != taps.data() + taps.size(); group += overlap) {
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      Vector weights[overlap];
      NNCV_UNROLL for (int t = 0; t < overlap; ++t) weights[t] =
          work == Work::maximum ? all(0) : load(group[t].weights + first_weight + (v * lanes));
      NNCV_UNROLL for (int at = 0; at < pixels + overlap - 1; ++at) {
        const Vector x = tile.load_part(window + group->offset + (at * step), v);
        NNCV_UNROLL for (int t = 0; t < overlap; ++t) {
          if (t > at || at - t >= pixels) continue;
          Vector& sum = tile.sums[at - t][v];
          sum = work == Work::maximum ? larger(x, sum) : hn::MulAdd(x, weights[t], sum);
        }
      }
    }
  }
}

template <Work work, int overlap, int pixels, int width>
HWY_INLINE void slide_tile(const Slide& slide, std::span<const Tap> taps, const Sink& sink, int64_t pixel,
                           int64_t channel, int64_t last_count) {
  Tile<pixels, width> tile(sink, channel, last_count);
  if constexpr (work == Work::maximum) tile.change([](Vector) { return all(-HUGE_VALF); });

  const float* window = slide.x + (pixel * slide.step) + channel;
  if constexpr (work == Work::grouped) {
    const hn::RebindToSigned<decltype(floats)> places;
    const auto within = hn::Set(places, static_cast<int32_t>(slide.group - 1));
    const auto next =
        hn::IndicesFromVec(floats, hn::BitwiseIfThenElse(within, hn::Iota(places, 1), hn::Iota(places, 0)));
    for (int64_t pass = 0; pass < slide.group; ++pass) {
      tile.change([next](Vector sums) { return hn::TableLookupLanes(sums, next); });
      pass_over_taps<work, overlap>(tile, taps, window, slide.step, channel + (pass * slide.pass_stride));
    }
  } else {
    pass_over_taps<work, overlap>(tile, taps, window, slide.step, channel);
  }
  tile.put(sink, pixel);
}

/// Covers the pixels with so many tiles, as even as can be.
template <Work work, int overlap, int pixels>
HWY_NOINLINE void slide_pixels(const Slide& slide, std::span<const Tap> taps, const Sink& sink, int64_t pixel,
                               int64_t end, int64_t tiles) {
  // Eight sums hide each other's waits.
  constexpr int width = std::min(pixels > 2 ? 2 : 4, (vector_registers - 1 - overlap) / pixels);
  const int64_t channels = slide.channels;
  for (; end - pixel > tiles * (pixels - 1); pixel += pixels, --tiles) {
    int64_t channel = 0;
    for (; width > 1 && channel + (width * lanes) <= channels; channel += width * lanes)
      slide_tile<work, overlap, pixels, width>(slide, taps, sink, pixel, channel, lanes);
    for (; channel + lanes <= channels; channel += lanes)
      slide_tile<work, overlap, pixels, 1>(slide, taps, sink, pixel, channel, lanes);
    if (channel < channels) slide_tile<work, overlap, pixels, 1>(slide, taps, sink, pixel, channel, channels % lanes);
  }
  if constexpr (pixels > 1)
    if (tiles > 0) slide_pixels<work, (pixels > 3 ? overlap : 1), pixels - 1>(slide, taps, sink, pixel, end, tiles);
}

template <Work work>
void slide_row(const Slide& slide, const Sink& sink) {
  constexpr int longest = vector_registers / 4, shared = work == Work::maximum ? 1 : 3;
  for (const Stretch& stretch : slide.stretches) {
    auto* kernel = slide_pixels<work, 1, longest>;
    if (stretch.overlap % 3 == 0) kernel = slide_pixels<work, shared, longest>;
    if constexpr (work == Work::depthwise)
      if (stretch.overlap == 5) kernel = slide_pixels<work, 5, longest>;
    kernel(slide, stretch.taps, sink, stretch.first, stretch.first + stretch.count,
           (stretch.count + longest - 1) / longest);
  }
}

void slide_weighted_sum(const Slide& slide, const Sink& sink) {
  slide.group == 1 ? slide_row<Work::depthwise>(slide, sink) : slide_row<Work::grouped>(slide, sink);
}

void slide_maximum(const Slide& slide, const Sink& sink) { slide_row<Work::maximum>(slide, sink); }

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(slide_weighted_sum);
HWY_EXPORT(slide_maximum);

void slide_weighted_sum(const Slide& slide, const Sink& sink) { HWY_DYNAMIC_DISPATCH(slide_weighted_sum)(slide, sink); }

void slide_maximum(const Slide& slide, const Sink& sink) { HWY_DYNAMIC_DISPATCH(slide_maximum)(slide, sink); }

}  // namespace nncv::cpu::vector
#endif
