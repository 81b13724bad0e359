// Included once for each target, so it has no guard. Everything here passes NaN on.
#include <hwy/highway.h>

#include <algorithm>

#include "runner/cpu/vector/sink.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
using Vector = hn::Vec<decltype(floats)>;
constexpr int64_t lanes = hn::MaxLanes(floats);
constexpr int vector_registers = HWY_TARGET <= HWY_AVX3 || !HWY_ARCH_X86 ? 32 : 16;
constexpr int tile_vectors = vector_registers == 32 ? 3 : 2;

/// How many vectors wide a product's next panel is.
HWY_INLINE int64_t panel_vectors(int64_t columns_left) {
  const int64_t vectors = (columns_left + lanes - 1) / lanes;
  return vectors <= tile_vectors + 1 ? vectors : tile_vectors;
}

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(Vector values, float* to) { hn::StoreU(values, floats, to); }

/// These touch `count` floats at most. Lanes past those are loaded as 0.
HWY_INLINE Vector load(const float* from, int64_t count) {
  return HWY_LIKELY(count >= lanes) ? load(from) : hn::LoadN(floats, from, count);
}
HWY_INLINE void store(Vector values, float* to, int64_t count) {
  HWY_LIKELY(count >= lanes) ? store(values, to) : hn::StoreN(values, floats, to, count);
}

HWY_INLINE Vector from_halves(hn::Vec<hn::Rebind<uint16_t, decltype(floats)>> bits) {
  const Vector wide = hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, decltype(floats)>(), bits));
  // Where the processor cannot convert, Highway makes large numbers of infinity and NaN.
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) return wide;
  return hn::Or(wide, hn::IfThenElseZero(hn::Abs(wide) > all(65504), all(HUGE_VALF)));
}

// A NaN is all ones too.
HWY_INLINE Vector with_nan_of(Vector a, Vector b, Vector result) {
  return hn::Or(result, hn::VecFromMask(floats, hn::IsEitherNaN(a, b)));
}
HWY_INLINE Vector larger(Vector a, Vector b) { return with_nan_of(a, b, hn::Max(a, b)); }
HWY_INLINE Vector smaller(Vector a, Vector b) { return with_nan_of(a, b, hn::Min(a, b)); }

/// The bound must be a number. x86's instructions give their second operand if it is NaN.
HWY_INLINE Vector at_least(Vector x, Vector low) { return HWY_ARCH_X86 ? hn::Max(low, x) : larger(low, x); }
HWY_INLINE Vector at_most(Vector x, Vector high) { return HWY_ARCH_X86 ? hn::Min(high, x) : smaller(high, x); }
HWY_INLINE Vector clamped(Vector x, Vector low, Vector high) { return at_most(at_least(x, low), high); }

/// Sums that stay in registers. The last vector of each row holds `last_count` of them.
template <int height, int width>
struct Tile {
  /// Starts from the bias.
  HWY_INLINE Tile(const Sink& sink, int64_t first_column, int64_t count) : column(first_column), last_count(count) {
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      const Vector bias = sink.bias != nullptr ? load_part(sink.bias + column, v) : all(0);
      NNCV_UNROLL for (int r = 0; r < height; ++r) sums[r][v] = bias;
    }
  }

  [[nodiscard]] HWY_INLINE Vector load_part(const float* row, int v) const {
    return load(row + (v * lanes), v + 1 < width ? lanes : last_count);
  }

  HWY_INLINE void change(auto function) {
    NNCV_UNROLL for (int k = 0; k < height * width; ++k) sums[k / width][k % width] =
        function(sums[k / width][k % width]);
  }

  HWY_INLINE void put(const Sink& sink, int64_t row) {
    if (sink.addend != nullptr) {
      const float* addend = sink.addend + (row * sink.addend_stride) + column;
      NNCV_UNROLL for (int r = 0; r < height; ++r, addend += sink.addend_stride) {
        NNCV_UNROLL for (int v = 0; v < width; ++v) sums[r][v] += load_part(addend, v);
      }
    }
    // A bound takes the place of a multiply-add, so an absent one is worth a branch.
    if (sink.low != -HUGE_VALF) change([low = all(sink.low)](Vector sum) { return at_least(sum, low); });
    if (sink.high != HUGE_VALF) change([high = all(sink.high)](Vector sum) { return at_most(sum, high); });
    const int64_t stride = sink.stride;
    float* y = sink.y + (row * stride) + column;
    NNCV_UNROLL for (int r = 0; r < height; ++r, y += stride) {
      NNCV_UNROLL for (int v = 0; v < width; ++v)
          store(sums[r][v], y + (v * lanes), v + 1 < width ? lanes : last_count);
    }
  }

  Vector sums[height][width];
  int64_t column, last_count;
};

}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
