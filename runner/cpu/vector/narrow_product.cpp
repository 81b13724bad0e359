#include "runner/cpu/vector/narrow_product.h"

#include <array>
#include <utility>

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/narrow_product.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/math.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

template <Narrow type>
HWY_INLINE Vector field_of(Integers word, int place) {
  constexpr int bits = 32 / numbers_in_word(type);
  const Integers top = hn::ShiftLeftSame(word, 32 - (bits * (place + 1)));
  if constexpr (type == Narrow::bfloat16)
    return hn::BitCast(floats, place == 0 ? top : hn::And(word, hn::Set(integers, ~0xffff)));
  if constexpr (type == Narrow::float16) {
    const hn::Rebind<int16_t, decltype(floats)> shorts;
    return from_halves(
        hn::BitCast(hn::Rebind<uint16_t, decltype(floats)>(), hn::DemoteTo(shorts, hn::ShiftRight<16>(top))));
  }
  return hn::ConvertTo(floats, hn::ShiftRight<32 - bits>(top));
}

template <Narrow type>
constexpr bool is_scaled = type == Narrow::int8 || type == Narrow::int4;

template <Narrow type, bool has_zeros, int width>
HWY_NOINLINE void multiply_as(const float* x, const NarrowPanel& panel, const Sink& sink) {
  constexpr int count = numbers_in_word(type), strands = std::min(count, vector_registers / 8);
  // Far enough for the memory to answer in time.
  constexpr int64_t words_ahead = 1024;
  Tile<1, width> tile(sink, 0, panel.columns - ((width - 1) * lanes));
  const int32_t* words = panel.words;
  for (int64_t start = 0, table = 0; start < panel.depth; start += panel.block, table += width * lanes) {
    Vector sums[strands][width], zeros[width];
    NNCV_UNROLL for (int k = 0; k < strands * width; ++k) sums[k / width][k % width] = all(0);
    NNCV_UNROLL for (int v = 0; v < width; ++v) zeros[v] = has_zeros ? load(panel.zeros + table + (v * lanes)) : all(0);

    for (int64_t k = start, end = std::min(start + panel.block, panel.depth); k < end; k += count) {
      NNCV_UNROLL for (int v = 0; v < width; ++v, words += lanes) {
        __builtin_prefetch(words + words_ahead);
        const Integers word = hn::LoadU(integers, words);
        NNCV_UNROLL for (int place = 0; place < count; ++place) {
          const Vector number = field_of<type>(word, place);
          sums[place % strands][v] =
              hn::MulAdd(all(x[k + place]), has_zeros ? number - zeros[v] : number, sums[place % strands][v]);
        }
      }
    }
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      NNCV_UNROLL for (int s = 1; s < strands; ++s) sums[0][v] += sums[s][v];
      tile.sums[0][v] =
          hn::MulAdd(sums[0][v], is_scaled<type> ? load(panel.scales + table + (v * lanes)) : all(1), tile.sums[0][v]);
    }
  }
  tile.put(sink, 0);
}

template <Narrow type, bool has_zeros>
void multiply_any_width(const float* x, const NarrowPanel& panel, const Sink& sink) {
  constexpr std::array by_width{multiply_as<type, has_zeros, 1>, multiply_as<type, has_zeros, 2>,
                                multiply_as<type, has_zeros, 3>, multiply_as<type, has_zeros, tile_vectors + 1>};
  by_width[panel_vectors(panel.columns) - 1](x, panel, sink);
}

template <Narrow type>
void multiply_any(const float* x, const NarrowPanel& panel, const Sink& sink) {
  (panel.zeros != nullptr ? multiply_any_width<type, is_scaled<type>> : multiply_any_width<type, false>)(x, panel,
                                                                                                         sink);
}

void multiply_row(const float* x, const NarrowPanel& panel, const Sink& sink) {
  constexpr std::array by_type{multiply_any<Narrow::float16>, multiply_any<Narrow::bfloat16>,
                               multiply_any<Narrow::int8>, multiply_any<Narrow::int4>};
  by_type[std::to_underlying(panel.type)](x, panel, sink);
}

template <Narrow type>
void widen_as(const NarrowPanel& panel, float* to) {
  constexpr int count = numbers_in_word(type);
  const int64_t width = panel_vectors(panel.columns) * lanes;
  for (int64_t k = 0; k < panel.depth; k += count) {
    const int64_t table = k / panel.block * width;
    for (int64_t column = 0; column < width; column += lanes) {
      const Integers word = hn::LoadU(integers, panel.words + (k / count * width) + column);
      const Vector scale = is_scaled<type> ? load(panel.scales + table + column) : all(1);
      const Vector zero = panel.zeros != nullptr ? load(panel.zeros + table + column) : all(0);
      NNCV_UNROLL for (int place = 0; place < count; ++place)
          store((field_of<type>(word, place) - zero) * scale, to + ((k + place) * width) + column);
    }
  }
}

void widen_panel(const NarrowPanel& panel, float* to) {
  constexpr std::array by_type{widen_as<Narrow::float16>, widen_as<Narrow::bfloat16>, widen_as<Narrow::int8>,
                               widen_as<Narrow::int4>};
  by_type[std::to_underlying(panel.type)](panel, to);
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(multiply_row);
HWY_EXPORT(widen_panel);

void multiply_row(const float* x, const NarrowPanel& panel, const Sink& sink) {
  HWY_DYNAMIC_DISPATCH(multiply_row)(x, panel, sink);
}

void widen_panel(const NarrowPanel& panel, float* to) { HWY_DYNAMIC_DISPATCH(widen_panel)(panel, to); }

}  // namespace nncv::cpu::vector
#endif
