#include "runner/cpu/vector/integer_product.h"

#include <array>
#include <cstring>
#include <utility>

#define NNCV_MULTIPLIES_BYTES
#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/integer_product.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

constexpr ByteSums way = !HWY_ARCH_X86 || HWY_TARGET > HWY_AVX2
                             ? ByteSums::widened
                             : (HWY_TARGET <= HWY_AVX3_DL ? ByteSums::in_fours : ByteSums::in_pairs);
// Each of the other ways takes some registers for its steps.
constexpr int sum_count =
    vector_registers == 32 && way != ByteSums::widened ? 24 : (way == ByteSums::in_pairs ? 10 : vector_registers / 2);

ByteSums byte_sums() { return way; }

struct Corner {
  int64_t row, column, height, count;
};

/// The sums lie row after row, each `width` vectors long.
template <SumSink::Kind kind>
HWY_INLINE void put_as(const Integers* sums, int64_t width, const Corner& corner, const SumSink& sink) {
  const Rounding rounded(sink.coding);
  const int64_t stride = sink.stride, height = corner.height;
  for (int64_t v = 0; v < width; ++v) {
    const int64_t column = corner.column + (v * lanes), count = corner.count - (v * lanes);
    const Vector scale = load(sink.scales + column), shift = load(sink.shifts + column);
    uint8_t* y = sink.y + (((corner.row * stride) + column) * (kind == SumSink::Kind::integers ? 4 : 1));
    for (int64_t r = 0; r < height; ++r) {
      const Integers sum = sums[(r * width) + v];
      if constexpr (kind == SumSink::Kind::integers) {
        hn::StoreN(sum, integers, reinterpret_cast<int32_t*>(y) + (r * stride), count);
      } else if constexpr (kind == SumSink::Kind::bytes) {
        store_bytes(rounded(hn::MulAdd(hn::ConvertTo(floats, sum), scale, shift)), y + (r * stride), count);
      } else {
        Tile<1, 1> one(sink.sink, column, count);
        one.sums[0][0] = hn::MulAdd(hn::ConvertTo(floats, sum), scale, one.sums[0][0]);
        one.put(sink.sink, corner.row + r);
      }
    }
  }
}

HWY_NOINLINE void put(Integers* sums, int64_t width, const Corner& corner, const SumSink& sink) {
  for (int64_t k = 0; sink.weight_zeros != nullptr && k < corner.height * width; ++k)
    sums[k] -= hn::Set(integers, sink.row_sums[corner.row + (k / width)]) *
               hn::LoadU(integers, sink.weight_zeros + corner.column + (k % width * lanes));
  switch (sink.kind) {
    case SumSink::Kind::integers: return put_as<SumSink::Kind::integers>(sums, width, corner, sink);
    case SumSink::Kind::floats: return put_as<SumSink::Kind::floats>(sums, width, corner, sink);
    case SumSink::Kind::bytes: return put_as<SumSink::Kind::bytes>(sums, width, corner, sink);
  }
}

/// Sums that stay in registers until they are whole.
template <int height, int width>
class Sums {
 public:
  HWY_INLINE Sums(const SumSink& sink, int64_t column) {
    NNCV_UNROLL for (int k = 0; k < height * width; ++k)
        set(k, hn::LoadU(integers, sink.offsets + column + (k % width * lanes)));
  }

  [[nodiscard]] HWY_INLINE Integers get(int k) const {
    return {__builtin_bit_cast(decltype(Integers::raw), values_[k])};
  }
  HWY_INLINE void set(int k, Integers sum) { values_[k] = __builtin_bit_cast(Words, sum.raw); }

  HWY_INLINE void finish(const SumSink& sink, int64_t row, int64_t column, int64_t count) const {
    if (height >= 4 && sink.kind == SumSink::Kind::bytes && sink.weight_zeros == nullptr && count == width * lanes)
      return put_bytes(sink, row, column);
    Integers stored[height * width];
    NNCV_UNROLL for (int k = 0; k < height * width; ++k) stored[k] = get(k);
    put(stored, width, {row, column, height, count}, sink);
  }

 private:
  // The usual end of a tile, which for a shallow product takes as long as its sums.
  HWY_INLINE void put_bytes(const SumSink& sink, int64_t row, int64_t column) const {
    const Rounding rounded(sink.coding);
    const float *scales = sink.scales + column, *shifts = sink.shifts + column;
    const int64_t stride = sink.stride;
    uint8_t* y = sink.y + (row * stride) + column;
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      const Vector scale = load(scales + (v * lanes)), shift = load(shifts + (v * lanes));
      NNCV_UNROLL for (int r = 0; r < height; ++r)
          store_bytes(rounded(hn::MulAdd(hn::ConvertTo(floats, get((r * width) + v)), scale, shift)),
                      y + (r * stride) + (v * lanes), lanes);
    }
  }

  // Highway's type has lanes of 64 bits underneath. GCC would keep a sum as both, and run out of registers.
  using Words [[gnu::vector_size(sizeof(Integers))]] = int32_t;
  Words values_[height * width];
};

struct Panel {
  Offsets offsets;
  const int32_t *weights, *row_order;
  int64_t column, count;
  /// The tiles share out the fetching of the next panel from memory.
  const char* ahead;
  int64_t ahead_step;
};

/// Which of the four bytes in each word take part. Half of them are multiplied as 16-bit numbers, which cannot
/// saturate.
enum class Part : uint8_t { all, even, odd };

template <Part part, class Short>
HWY_INLINE Integers part_of(Integers words) {
  const hn::Repartition<Short, decltype(floats)> shorts;
  const auto pairs = hn::BitCast(shorts, words);
  if constexpr (part == Part::all) return words;
  if constexpr (part == Part::odd) return hn::BitCast(integers, hn::ShiftRight<8>(pairs));
  return hn::BitCast(integers, std::is_signed_v<Short> ? hn::ShiftRight<8>(hn::ShiftLeft<8>(pairs))
                                                       : hn::And(pairs, hn::Set(shorts, 0xff)));
}

template <Part part>
HWY_INLINE Integers with_products(Integers sums, Integers x, Integers weights) {
  const hn::Repartition<int16_t, decltype(floats)> shorts;
  if constexpr (part != Part::all)
    return sums + hn::WidenMulPairwiseAdd(integers, hn::BitCast(shorts, x), hn::BitCast(shorts, weights));
  const auto left = hn::BitCast(hn::Repartition<uint8_t, decltype(floats)>(), x);
  const auto right = hn::BitCast(hn::Repartition<int8_t, decltype(floats)>(), weights);
  if constexpr (way == ByteSums::in_pairs)
    return sums +
           hn::WidenMulPairwiseAdd(integers, hn::SatWidenMulPairwiseAdd(shorts, left, right), hn::Set(shorts, 1));
  return hn::SumOfMulQuadAccumulate(integers, left, right, sums);
}

/// Adds the products with one row of words.
template <Part part, int height, int width>
HWY_INLINE void add_row(Sums<height, width>& sums, const uint8_t* const (&a)[height], int64_t offset,
                        const int32_t* b) {
  Integers weights[width];
  NNCV_UNROLL for (int v = 0; v < width; ++v) weights[v] = part_of<part, int16_t>(hn::LoadU(integers, b + (v * lanes)));
  NNCV_UNROLL for (int r = 0; r < height; ++r) {
    int32_t word = 0;
    std::memcpy(&word, a[r] + offset, sizeof word);
    const Integers x = part_of<part, uint16_t>(hn::Set(integers, word));
    NNCV_UNROLL for (int v = 0; v < width; ++v)
        sums.set((r * width) + v, with_products<part>(sums.get((r * width) + v), x, weights[v]));
  }
}

/// Covers the rows from `row` on with so many tiles, as even as can be.
template <int height, int width>
HWY_NOINLINE void multiply_tiles(Rows<uint8_t> rows, int64_t row, int64_t tiles, Panel& panel, const SumSink& sink) {
  const int64_t *offsets = panel.offsets.data(), depth = std::ssize(panel.offsets), ahead_step = panel.ahead_step;
  const int32_t* weights = panel.weights;
  for (; rows.size() - row > tiles * (height - 1); row += height, --tiles) {
    Sums<height, width> sums(sink, panel.column);
    const uint8_t* a[height];
    NNCV_UNROLL for (int r = 0; r < height; ++r) a[r] = rows[row + r];
    const char* ahead = panel.ahead;
    if (way != ByteSums::in_pairs || panel.row_order == nullptr) {
      const int32_t* b = weights;
      const int64_t* offset = offsets;
      do {
        __builtin_prefetch(std::exchange(ahead, ahead + ahead_step), 0, 2);
        add_row<Part::all>(sums, a, *offset, std::exchange(b, b + (width * lanes)));
      } while (++offset != offsets + depth);
    } else {
      const int32_t *first = panel.row_order + 1, *risky = first + *panel.row_order, *end = first + depth;
      const auto weights_of = [=](int64_t k) { return weights + (k * width * lanes); };
      for (const int32_t* k = first; k != risky; ++k) {
        __builtin_prefetch(std::exchange(ahead, ahead + ahead_step), 0, 2);
        add_row<Part::all>(sums, a, offsets[*k], weights_of(*k));
      }
      for (const int32_t* k = risky; k != end; ++k) {
        __builtin_prefetch(std::exchange(ahead, ahead + ahead_step), 0, 2);
        add_row<Part::even>(sums, a, offsets[*k], weights_of(*k));
      }
      for (const int32_t* k = risky; k != end; ++k) add_row<Part::odd>(sums, a, offsets[*k], weights_of(*k));
    }
    panel.ahead += depth * ahead_step;
    sums.finish(sink, row, panel.column, panel.count);
  }
  if constexpr (height > 1)
    if (tiles > 0) multiply_tiles<height - 1, width>(rows, row, tiles, panel, sink);
}

template <int width>
void multiply_panel(Rows<uint8_t> rows, Panel panel, const SumSink& sink) {
  constexpr int tallest = std::min(sum_count / width, 8);
  const int64_t tiles = (rows.size() + tallest - 1) / tallest, row_bytes = width * sizeof(Integers);
  panel.ahead = reinterpret_cast<const char*>(panel.weights) + (std::ssize(panel.offsets) * row_bytes);
  panel.ahead_step = (row_bytes + tiles - 1) / tiles;
  multiply_tiles<tallest, width>(rows, 0, tiles, panel, sink);
}

void multiply_bytes(Rows<uint8_t> rows, Offsets offsets, BytePanels panels, int64_t columns, const SumSink& sink) {
  constexpr std::array by_width{multiply_panel<1>, multiply_panel<2>, multiply_panel<3>,
                                multiply_panel<tile_vectors + 1>};
  const int64_t depth = std::ssize(offsets);
  for (int64_t start = 0, count = 0, index = 0; start < columns; start += count, ++index) {
    const int64_t vectors = panel_vectors(columns - start);
    count = std::min(vectors * lanes, columns - start);
    const int32_t* order = panels.row_orders != nullptr ? panels.row_orders + (index * (depth + 1)) : nullptr;
    by_width[vectors - 1](rows,
                          {offsets, panels.words + (start * depth),
                           order != nullptr && *order < depth ? order : nullptr, start, count, nullptr, 0},
                          sink);
  }
}

void order_rows(const int32_t* panel, int64_t depth, int64_t width, int32_t* order) {
  const hn::Repartition<int16_t, decltype(floats)> shorts;
  int32_t safe = 0;
  for (int32_t k = 0; k < depth; ++k) {
    auto largest = hn::Zero(shorts);
    for (int64_t column = 0; column < width; column += lanes) {
      const auto pairs = hn::BitCast(shorts, hn::LoadU(integers, panel + (k * width) + column));
      largest = hn::Max(largest, hn::Abs(hn::ShiftRight<8>(pairs) + hn::ShiftRight<8>(hn::ShiftLeft<8>(pairs))));
    }
    const int64_t place =
        hn::AllFalse(shorts, largest > hn::Set(shorts, INT16_MAX / UINT8_MAX)) ? ++safe : depth - (k - safe);
    order[place] = k;
  }
  order[0] = safe;
}

void put_sums(const int32_t* sums, int64_t stride, int64_t rows, int64_t columns, const SumSink& sink) {
  constexpr int64_t band = 16;
  for (int64_t row = 0; row < rows; row += band) {
    for (int64_t column = 0; column < columns; column += lanes) {
      const int64_t height = std::min(band, rows - row);
      Integers strip[band];
      for (int64_t r = 0; r < height; ++r)
        strip[r] =
            hn::LoadU(integers, sums + ((row + r) * stride) + column) + hn::LoadU(integers, sink.offsets + column);
      put(strip, 1, {row, column, height, columns - column}, sink);
    }
  }
}

template <int height, int width>
HWY_INLINE void weigh_tile(Rows<uint8_t> rows, int64_t row, Offsets offsets, const int32_t* weights, int64_t stride,
                           int64_t column, int64_t count, const SumSink& sink) {
  const hn::Repartition<int16_t, decltype(floats)> shorts;
  Sums<height, width> sums(sink, column);
  const uint8_t* a[height];
  NNCV_UNROLL for (int r = 0; r < height; ++r) a[r] = rows[row + r] + column;
  weights += column;
  for (const int64_t offset : offsets) {
    NNCV_UNROLL for (int v = 0; v < width; ++v) {
      const auto weight = hn::BitCast(shorts, hn::LoadU(integers, weights + (v * lanes)));
      NNCV_UNROLL for (int r = 0; r < height; ++r) sums.set(
          (r * width) + v,
          sums.get((r * width) + v) +
              hn::WidenMulPairwiseAdd(
                  integers, hn::BitCast(shorts, load_bytes(a[r] + offset + (v * lanes), width > 1 ? lanes : count)),
                  weight));
    }
    weights += stride;
  }
  sums.finish(sink, row, column, count);
}

template <int height>
HWY_NOINLINE void weigh_rows(Rows<uint8_t> rows, int64_t row, Offsets offsets, const int32_t* weights, int64_t stride,
                             int64_t columns, const SumSink& sink) {
  for (; row + height <= rows.size(); row += height) {
    int64_t column = 0;
    for (; column + (2 * lanes) <= columns; column += 2 * lanes)
      weigh_tile<height, 2>(rows, row, offsets, weights, stride, column, 2 * lanes, sink);
    if (column + lanes <= columns)
      weigh_tile<height, 1>(rows, row, offsets, weights, stride, std::exchange(column, column + lanes), lanes, sink);
    if (column < columns) weigh_tile<height, 1>(rows, row, offsets, weights, stride, column, columns - column, sink);
  }
  if constexpr (height > 1) weigh_rows<height / 2>(rows, row, offsets, weights, stride, columns, sink);
}

void weigh_bytes(Rows<uint8_t> rows, Offsets offsets, const int32_t* weights, int64_t stride, int64_t columns,
                 const SumSink& sink) {
  weigh_rows<vector_registers / 4>(rows, 0, offsets, weights, stride, columns, sink);
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(byte_sums);
HWY_EXPORT(order_rows);
HWY_EXPORT(multiply_bytes);
HWY_EXPORT(put_sums);
HWY_EXPORT(weigh_bytes);

ByteSums byte_sums() { return HWY_DYNAMIC_DISPATCH(byte_sums)(); }

void order_rows(const int32_t* panel, int64_t depth, int64_t width, int32_t* order) {
  HWY_DYNAMIC_DISPATCH(order_rows)(panel, depth, width, order);
}

void multiply_bytes(Rows<uint8_t> rows, Offsets offsets, BytePanels panels, int64_t columns, const SumSink& sink) {
  HWY_DYNAMIC_DISPATCH(multiply_bytes)(rows, offsets, panels, columns, sink);
}

void put_sums(const int32_t* sums, int64_t stride, int64_t rows, int64_t columns, const SumSink& sink) {
  HWY_DYNAMIC_DISPATCH(put_sums)(sums, stride, rows, columns, sink);
}

void weigh_bytes(Rows<uint8_t> rows, Offsets offsets, const int32_t* weights, int64_t stride, int64_t columns,
                 const SumSink& sink) {
  HWY_DYNAMIC_DISPATCH(weigh_bytes)(rows, offsets, weights, stride, columns, sink);
}

}  // namespace nncv::cpu::vector
#endif
