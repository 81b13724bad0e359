#include "runner/cpu/vector/product.h"

#include <array>
#include <cstring>

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/product.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

// A tile's sums, one row of its weights and one broadcast element fill the registers.
constexpr int sum_count = vector_registers * 3 / 4;
// Each row needs a general register for its address.
constexpr int tallest_tile(int width) { return std::min(sum_count / width, 8); }

Registers registers() { return {lanes, tallest_tile(tile_vectors), tile_vectors}; }

void pack(const std::byte* b, Offsets offsets, int64_t stride, const float* scales, int64_t columns, float* panels) {
  for (int64_t start = 0, width = 0; start < columns; start += width) {
    width = panel_vectors(columns - start) * lanes;
    const int64_t count = std::min(width, columns - start);
    float* to = panels + (start * std::ssize(offsets));
    for (const int64_t offset : offsets) {
      const std::byte* from = b + ((offset + (start * stride)) * int64_t{sizeof(float)});
      if (count < width) store(all(0), to + width - lanes);
      int64_t k = 0;
      for (; stride == 1 && k + lanes <= count; k += lanes) std::memcpy(to + k, from + (k * 4), sizeof(Vector));
      for (; k < count; ++k) std::memcpy(to + k, from + (k * stride * 4), sizeof(float));
      to += width;
    }
    for (int64_t k = 0; scales != nullptr && k < count; k += lanes) {
      const Vector factors = load(scales + start + k, count - k);
      for (float* at = panels + (start * std::ssize(offsets)) + k; at < to; at += width) store(load(at) * factors, at);
    }
  }
}

struct Panel {
  Offsets offsets;
  const float* weights;
  /// From one row of weights to the next.
  int64_t step;
  int64_t column, last_count;
  /// The tiles share out the fetching of the next panel from memory.
  const char* ahead;
  int64_t ahead_step;
};

template <int height, int width>
HWY_INLINE void multiply_tile(const Rows<float>& rows, int64_t row, Panel& panel, const Sink& sink) {
  Tile<height, width> tile(sink, panel.column, panel.last_count);
  const float* a[height];
  NNCV_UNROLL for (int r = 0; r < height; ++r) a[r] = rows[row + r];
  if (sink.addend != nullptr) {
    const float* addend = sink.addend + (row * sink.addend_stride) + panel.column;
    NNCV_UNROLL for (int r = 0; r < height; ++r) __builtin_prefetch(addend + (r * sink.addend_stride));
  }

  const float* b = panel.weights;
  const char* ahead = panel.ahead;
  const int64_t step = panel.step, ahead_step = panel.ahead_step;
  _Pragma("GCC unroll 4") for (const int64_t offset : panel.offsets) {
    __builtin_prefetch(ahead, 0, 2);
    ahead += ahead_step;
    Vector weights[width];
    NNCV_UNROLL for (int v = 0; v < width; ++v) weights[v] = load(b + (v * lanes));
    NNCV_UNROLL for (int r = 0; r < height; ++r) {
      const Vector x = all(a[r][offset]);
      NNCV_UNROLL for (int v = 0; v < width; ++v) tile.sums[r][v] = hn::MulAdd(x, weights[v], tile.sums[r][v]);
    }
    b += step;
  }
  panel.ahead = ahead;
  tile.put(sink, row);
}

/// Covers the rows from `row` on with so many tiles, as even as can be: one of few rows would wait for its own sums.
template <int height, int width>
HWY_NOINLINE void multiply_tiles(Rows<float> rows, int64_t row, int64_t tiles, Panel& panel, const Sink& sink) {
  for (; rows.size() - row > tiles * (height - 1); row += height, --tiles)
    multiply_tile<height, width>(rows, row, panel, sink);
  if constexpr (height > 1)
    if (tiles > 0) multiply_tiles<height - 1, width>(rows, row, tiles, panel, sink);
}

/// Weights with no stride are a packed panel, which the next one follows.
template <int width>
void multiply_panel(Rows<float> rows, Offsets offsets, const float* weights, int64_t stride, int64_t column,
                    int64_t count, const Sink& sink) {
  constexpr int tallest = tallest_tile(width);
  const int64_t tiles = (rows.size() + tallest - 1) / tallest, row_bytes = width * sizeof(Vector);
  const bool is_packed = stride == 0;
  Panel panel{offsets,
              weights,
              is_packed ? width * lanes : stride,
              column,
              count - ((width - 1) * lanes),
              reinterpret_cast<const char*>(weights) + (is_packed ? std::ssize(offsets) * row_bytes : 0),
              is_packed ? (row_bytes + tiles - 1) / tiles : 0};
  multiply_tiles<tallest, width>(rows, 0, tiles, panel, sink);
}

void multiply(Rows<float> rows, Offsets offsets, const float* b, int64_t stride, int64_t columns, const Sink& sink) {
  constexpr std::array by_width{multiply_panel<1>, multiply_panel<2>, multiply_panel<3>,
                                multiply_panel<tile_vectors + 1>};
  for (int64_t start = 0; start < columns;) {
    const int64_t vectors = panel_vectors(columns - start), count = std::min(vectors * lanes, columns - start);
    by_width[vectors - 1](rows, offsets, b + (start * (stride == 0 ? std::ssize(offsets) : 1)), stride, start, count,
                          sink);
    start += count;
  }
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(registers);
HWY_EXPORT(pack);
HWY_EXPORT(multiply);

Registers registers() { return HWY_DYNAMIC_DISPATCH(registers)(); }

void pack(const std::byte* b, Offsets offsets, int64_t stride, const float* scales, int64_t columns, float* panels) {
  HWY_DYNAMIC_DISPATCH(pack)(b, offsets, stride, scales, columns, panels);
}

void multiply(Rows<float> rows, Offsets offsets, const float* panels, int64_t columns, const Sink& sink) {
  HWY_DYNAMIC_DISPATCH(multiply)(rows, offsets, panels, 0, columns, sink);
}

void multiply_in_place(Rows<float> rows, Offsets offsets, const float* b, int64_t stride, int64_t columns,
                       const Sink& sink) {
  HWY_DYNAMIC_DISPATCH(multiply)(rows, offsets, b, stride, columns, sink);
}

}  // namespace nncv::cpu::vector
#endif
