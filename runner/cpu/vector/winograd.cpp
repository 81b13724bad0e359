#include "runner/cpu/vector/winograd.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/winograd.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

constexpr float a = winograd_points[0], b = winograd_points[1];

// Each result is the data's product with the polynomial that has a root at every finite point but its own.
HWY_INLINE void spread(Vector (&d)[4]) {
  const Vector d1 = d[1], d2 = d[2];
  d[0] = hn::NegMulAdd(all(a * a), d[0], d2);
  d[1] = hn::MulAdd(all(a), d1, d2);
  d[2] = hn::NegMulAdd(all(a), d1, d2);
  d[3] = hn::NegMulAdd(all(a * a), d1, d[3]);
}

HWY_INLINE void spread(Vector (&d)[6]) {
  const Vector even_a = hn::NegMulAdd(all(b * b), d[2], d[4]), odd_a = hn::NegMulAdd(all(b * b), d[1], d[3]);
  const Vector even_b = hn::NegMulAdd(all(a * a), d[2], d[4]), odd_b = hn::NegMulAdd(all(a * a), d[1], d[3]);
  d[0] = hn::NegMulAdd(all(a * a), hn::NegMulAdd(all(b * b), d[0], d[2]), even_a);
  d[5] = hn::NegMulAdd(all(a * a), odd_a, hn::NegMulAdd(all(b * b), d[3], d[5]));
  d[1] = hn::MulAdd(all(a), odd_a, even_a);
  d[2] = hn::NegMulAdd(all(a), odd_a, even_a);
  d[3] = hn::MulAdd(all(b), odd_b, even_b);
  d[4] = hn::NegMulAdd(all(b), odd_b, even_b);
}

// Result k weighs each product with its point to the k-th power. The results replace the first products.
HWY_INLINE void collect(Vector (&m)[4]) {
  m[0] = m[0] + m[1] + m[2];
  m[1] = hn::MulAdd(all(a), m[1] - m[2], m[3]);
}

HWY_INLINE void collect(Vector (&m)[6]) {
  const Vector even_a = m[1] + m[2], odd_a = m[1] - m[2], even_b = m[3] + m[4], odd_b = m[3] - m[4];
  m[0] = m[0] + even_a + even_b;
  m[1] = hn::MulAdd(all(a), odd_a, all(b) * odd_b);
  m[2] = hn::MulAdd(all(a * a), even_a, all(b * b) * even_b);
  m[3] = hn::MulAdd(all(a * a * a), odd_a, hn::MulAdd(all(b * b * b), odd_b, m[5]));
}

template <int size>
HWY_INLINE void spread_square(const float* const* pixels, const WinogradTile& tile, int64_t channel, int64_t count) {
  Vector halfway[size][size], line[size];
  for (int column = 0; column < size; ++column) {
    NNCV_UNROLL for (int k = 0; k < size; ++k) line[k] = load(pixels[(k * size) + column] + channel, count);
    spread(line);
    NNCV_UNROLL for (int k = 0; k < size; ++k) halfway[k][column] = line[k];
  }
  float* to = tile.positions + channel;
  for (int row = 0; row < size; ++row) {
    NNCV_UNROLL for (int k = 0; k < size; ++k) line[k] = halfway[row][k];
    spread(line);
    NNCV_UNROLL for (int k = 0; k < size; ++k, to += tile.stride) store(line[k], to);
  }
}

template <int size>
void spread_tile(const float* const* pixels, const WinogradTile tile) {
  int64_t channel = 0;
  for (; channel + lanes <= tile.channels; channel += lanes) spread_square<size>(pixels, tile, channel, lanes);
  if (channel < tile.channels) spread_square<size>(pixels, tile, channel, tile.channels % lanes);
}

template <int size>
bool collect_tile(const WinogradTile tile, int64_t height, int64_t width, int64_t row_pitch, const Sink sink) {
  constexpr int side = size - 2;
  Vector halfway[side][size], line[size], faults = all(0), peaks[side][side];
  for (auto& row : peaks) std::ranges::fill(row, all(0));
  for (int64_t channel = 0; channel < tile.channels; channel += lanes) {
    const float* from = tile.positions + channel;
    for (int column = 0; column < size; ++column) {
      NNCV_UNROLL for (int k = 0; k < size; ++k) line[k] = load(from + (((k * size) + column) * tile.stride));
      collect(line);
      NNCV_UNROLL for (int k = 0; k < side; ++k) halfway[k][column] = line[k];
    }
    const Tile<1, 1> bias(sink, channel, tile.channels - channel);
    for (int row = 0; row < height; ++row) {
      NNCV_UNROLL for (int k = 0; k < size; ++k) line[k] = halfway[row][k];
      collect(line);
      NNCV_UNROLL for (int k = 0; k < side; ++k) {
        if (k >= width) break;
        faults = hn::Or(faults, line[k] * all(0));
        Tile<1, 1> pixel = bias;
        pixel.sums[0][0] += line[k];
        peaks[row][k] = hn::Max(peaks[row][k], hn::Abs(pixel.sums[0][0]));
        pixel.put(sink, (row * row_pitch) + k);
      }
    }
  }
  // Every pixel of the square bears the rounding error of the largest.
  constexpr float widest_range = 1024;
  float least = HUGE_VALF, most = 0;
  for (int row = 0; row < height; ++row)
    for (int k = 0; k < width; ++k) {
      const float peak = hn::ReduceMax(floats, peaks[row][k]);
      least = std::min(least, peak);
      most = std::max(most, peak);
    }
  return hn::AllFalse(floats, hn::IsNaN(faults)) && most <= widest_range * least;
}

void transform_input(const float* const* pixels, const WinogradTile& tile) {
  tile.side == 2 ? spread_tile<4>(pixels, tile) : spread_tile<6>(pixels, tile);
}

bool transform_output(const WinogradTile& tile, int64_t height, int64_t width, int64_t row_pitch, const Sink& sink) {
  return (tile.side == 2 ? collect_tile<4> : collect_tile<6>)(tile, height, width, row_pitch, sink);
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(transform_input);
HWY_EXPORT(transform_output);

void transform_input(const float* const* pixels, const WinogradTile& tile) {
  HWY_DYNAMIC_DISPATCH(transform_input)(pixels, tile);
}

bool transform_output(const WinogradTile& tile, int64_t height, int64_t width, int64_t row_pitch, const Sink& sink) {
  return HWY_DYNAMIC_DISPATCH(transform_output)(tile, height, width, row_pitch, sink);
}

}  // namespace nncv::cpu::vector
#endif
