#include "runner/cpu/vector/blend.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/blend.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/math.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

template <int width>
HWY_INLINE void blend_vectors(const float* x, std::span<const Weighted> terms, int64_t count, float* y) {
  Vector sums[width];
  // Adding to minus zero changes nothing, not even a sign.
  NNCV_UNROLL for (Vector& sum : sums) sum = all(-0.0F);
  for (const auto [offset, weight] : terms) {
    NNCV_UNROLL for (int v = 0; v < width; ++v) sums[v] =
        hn::MulAdd(all(weight), load(x + offset + (v * lanes), count), sums[v]);
  }
  NNCV_UNROLL for (int v = 0; v < width; ++v) store(sums[v], y + (v * lanes), count);
}

void blend_rows(const float* x, std::span<const Weighted> terms, int64_t count, float* y) {
  int64_t k = 0;
  for (; k + (4 * lanes) <= count; k += 4 * lanes) blend_vectors<4>(x + k, terms, lanes, y + k);
  for (; k < count; k += lanes) blend_vectors<1>(x + k, terms, count - k, y + k);
}

HWY_INLINE Vector elements_at(const float* x, Integers offsets) {
  return hn::MaskedGatherIndex(hn::RebindMask(floats, offsets >= hn::Zero(integers)), floats, x, offsets);
}

void blend_elements(const float* x, const int32_t* offsets, const float* weights, int64_t terms, int64_t count,
                    float* y) {
  for (int64_t k = 0; k < count; k += lanes) {
    Vector sum = all(-0.0F);
    for (int64_t at = k; at < terms * count; at += count)
      sum = hn::MulAdd(load(weights + at), elements_at(x, hn::LoadU(integers, offsets + at)), sum);
    store(sum, y + k, count - k);
  }
}

/// The two pixels around each point along one axis. The offset of one that counts as zero is negative.
struct Neighbours {
  HWY_INLINE Neighbours(const GridSource& source, GridSource::Axis axis, Vector along) {
    const Vector size = all(static_cast<float>(axis.size)), one = all(1), half = all(0.5F), end = size - one;
    // Which pixel is nearest hangs on the last bit, so the product is rounded by itself.
    const Vector scaled = hn::MulAdd(along + one, source.aligns_corners ? end : size, all(0));
    const Vector at = clamped((source.aligns_corners ? scaled : scaled - one) * half, all(-0x1p30F), all(0x1p30F));
    const Vector below = source.is_linear ? hn::Floor(at) : hn::Round(at);
    weights[0] = source.is_linear ? one - (at - below) : one;
    weights[1] = at - below;

    for (int k = 0; k < 2; ++k) {
      Vector index = hn::IfThenZeroElse(hn::IsNaN(below), below) + all(static_cast<float>(k));
      if (source.outside == Outside::reflection && axis.size > 1) {
        const Vector period = all(2) * (source.aligns_corners ? end : size),
                     phase = index - (hn::Floor(index / period) * period);
        index = hn::IfThenElse(phase < size, phase, period - phase - all(source.aligns_corners ? 0 : 1));
      }
      const Vector inside = clamped(index, all(0), end);
      offsets[k] = hn::ConvertTo(integers, inside) * hn::Set(integers, axis.stride);
      if (source.outside == Outside::zeros)
        offsets[k] = hn::Or(offsets[k], hn::BitCast(integers, hn::VecFromMask(floats, inside != index)));
    }
  }

  Integers offsets[2];
  Vector weights[2];
};

template <int corners>
HWY_INLINE void sample_points(const GridSource& source, const float* image, const float* points, int64_t count,
                              float* y, int64_t stride) {
  const Vector early = load(points, 2 * count),
               late = 2 * count > lanes ? load(points + lanes, (2 * count) - lanes) : all(0);
  const Neighbours across(source, source.columns, hn::ConcatEven(floats, late, early)),
      down(source, source.rows, hn::ConcatOdd(floats, late, early));

  Integers offsets[corners];
  Vector weights[corners];
  NNCV_UNROLL for (int k = 0; k < corners; ++k) {
    const Integers row = down.offsets[k / 2], column = across.offsets[k % 2],
                   is_outside = hn::BroadcastSignBit(hn::Or(row, column));
    offsets[k] = hn::Or(row + column, is_outside);
    weights[k] = hn::AndNot(hn::BitCast(floats, is_outside), down.weights[k / 2] * across.weights[k % 2]);
  }
  for (int64_t channel = 0; channel < source.channels; ++channel) {
    Vector sum = all(0);
    NNCV_UNROLL for (int k = 0; k < corners; ++k) sum =
        hn::MulAdd(weights[k], elements_at(image + (channel * source.channel_stride), offsets[k]), sum);
    store(sum, y + (channel * stride), count);
  }
}

void sample_grid(const GridSource& source, const float* image, const float* points, int64_t count, float* y,
                 int64_t stride) {
  for (int64_t k = 0; k < count; k += lanes) {
    if (source.is_linear)
      sample_points<4>(source, image, points + (2 * k), count - k, y + k, stride);
    else
      sample_points<1>(source, image, points + (2 * k), count - k, y + k, stride);
  }
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(blend_rows);
HWY_EXPORT(blend_elements);
HWY_EXPORT(sample_grid);

void blend_rows(const float* x, std::span<const Weighted> terms, int64_t count, float* y) {
  HWY_DYNAMIC_DISPATCH(blend_rows)(x, terms, count, y);
}

void blend_elements(const float* x, const int32_t* offsets, const float* weights, int64_t terms, int64_t count,
                    float* y) {
  HWY_DYNAMIC_DISPATCH(blend_elements)(x, offsets, weights, terms, count, y);
}

void sample_grid(const GridSource& source, const float* image, const float* points, int64_t count, float* y,
                 int64_t stride) {
  HWY_DYNAMIC_DISPATCH(sample_grid)(source, image, points, count, y, stride);
}

}  // namespace nncv::cpu::vector
#endif
