#include "runner/cpu/vector/rows.h"

#include <array>

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/rows.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <functional>

#include "runner/cpu/vector/math.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

struct Sum {
  static constexpr float identity = 0;
  static HWY_INLINE Vector of(Vector a, Vector b) { return a + b; }
  static HWY_INLINE float across(Vector a) { return hn::ReduceSum(floats, a); }
};

struct Maximum {
  static constexpr float identity = -HUGE_VALF;
  static HWY_INLINE Vector of(Vector a, Vector b) { return larger(a, b); }
  static HWY_INLINE float across(Vector a) {
    return hn::AllFalse(floats, hn::IsNaN(a)) ? hn::ReduceMax(floats, a) : NAN;
  }
};

struct Minimum {
  static constexpr float identity = HUGE_VALF;
  static HWY_INLINE Vector of(Vector a, Vector b) { return smaller(a, b); }
  static HWY_INLINE float across(Vector a) { return -Maximum::across(hn::Neg(a)); }
};

constexpr int64_t strands = 4, longest_run = 64;
struct Strands {
  Vector parts[strands];
};

template <class Kind>
HWY_INLINE Strands combine_run(int64_t begin, int64_t end, const auto& term) {
  Strands totals;
  NNCV_UNROLL for (Vector& part : totals.parts) part = all(Kind::identity);
  for (int64_t step = begin; step < end; ++step) {
    NNCV_UNROLL for (int s = 0; s < strands; ++s) totals.parts[s] = Kind::of(totals.parts[s], term(step, s));
  }
  return totals;
}

/// Long ranges are halved, so that a sum's error grows only with the logarithm of its length.
template <class Kind>
HWY_NOINLINE HWY_FLATTEN Strands combine_halves(int64_t begin, int64_t end, auto term) {
  if (end - begin <= longest_run) return combine_run<Kind>(begin, end, term);
  const int64_t middle = (begin + end) / 2;
  Strands totals = combine_halves<Kind>(begin, middle, term);
  const Strands right = combine_halves<Kind>(middle, end, term);
  NNCV_UNROLL for (int s = 0; s < strands; ++s) totals.parts[s] = Kind::of(totals.parts[s], right.parts[s]);
  return totals;
}

/// Combines `term(step, strand)` over the steps.
template <class Kind>
HWY_INLINE Strands combine_steps(int64_t count, const auto& term) {
  return count <= longest_run ? combine_run<Kind>(0, count, term) : combine_halves<Kind>(0, count, term);
}

/// Combines `term(start, count)` over a row's vectors.
template <class Kind>
HWY_INLINE float combine_row(int64_t length, const auto& term) {
  const int64_t steps = length / (strands * lanes);
  const auto [parts] =
      combine_steps<Kind>(steps, [term](int64_t step, int s) { return term(((step * strands) + s) * lanes, lanes); });
  Vector total = Kind::of(Kind::of(parts[0], parts[1]), Kind::of(parts[2], parts[3]));
  for (int64_t k = steps * strands * lanes; k < length; k += lanes)
    total = Kind::of(total, hn::IfThenElse(hn::FirstN(floats, length - k), term(k, length - k), all(Kind::identity)));
  return Kind::across(total);
}

template <class Kind>
HWY_INLINE float reduce_row(const float* x, int64_t length) {
  return combine_row<Kind>(length, [x](int64_t k, int64_t count) { return load(x + k, count); });
}

HWY_INLINE void map_row(const float* x, int64_t length, float* y, auto function) {
  int64_t k = 0;
  for (; k + lanes <= length; k += lanes) store(function(load(x + k)), y + k);
  if (k < length) store(function(load(x + k, length - k)), y + k, length - k);
}

template <class Kind>
HWY_FLATTEN void reduce_as(const float* x, int64_t length, int64_t stride, int64_t count, float divisor, float* y) {
  if (stride == 1) {
    *y = reduce_row<Kind>(x, length) / divisor;
    return;
  }
  for (int64_t column = 0; column < count; column += strands * lanes) {
    const auto left = [=](int s) { return count - column - (s * lanes); };
    const auto [parts] = combine_steps<Kind>(length, [=](int64_t step, int s) {
      return left(s) > 0 ? load(x + (step * stride) + column + (s * lanes), left(s)) : all(0);
    });
    for (int s = 0; s < strands && left(s) > 0; ++s) store(parts[s] / all(divisor), y + column + (s * lanes), left(s));
  }
}

// In doubles, since a part of a product may pass the range of floats where the whole does not.
void multiply_out(const float* x, int64_t length, int64_t stride, int64_t count, float divisor, float* y) {
  constexpr int64_t width = 16;
  const auto products_of = [](const float* from, int64_t steps, int64_t step, auto columns) {
    std::array<double, width> products{};
    products.fill(1);
    double* __restrict totals = products.data();
    for (int64_t k = 0; k < steps; ++k)
      for (int64_t column = 0; column < columns; ++column) totals[column] *= from[(k * step) + column];
    return products;
  };
  if (stride == 1) {
    const auto parts = products_of(x, length / width, width, std::integral_constant<int64_t, width>());
    const double rest = std::ranges::fold_left(x + (length / width * width), x + length, 1.0, std::multiplies{});
    *y = static_cast<float>(std::ranges::fold_left(parts, rest, std::multiplies{}) / divisor);
    return;
  }
  for (int64_t start = 0; start < count; start += width) {
    const int64_t columns = std::min(width, count - start);
    const auto products = products_of(x + start, length, stride, columns);
    for (int64_t k = 0; k < columns; ++k) y[start + k] = static_cast<float>(products[k] / divisor);
  }
}

void reduce(Reduction kind, const float* x, int64_t length, int64_t stride, int64_t count, float divisor, float* y) {
  constexpr std::array by_kind{reduce_as<Sum>, reduce_as<Maximum>, reduce_as<Minimum>, multiply_out};
  by_kind[static_cast<size_t>(kind)](x, length, stride, count, divisor, y);
}

HWY_FLATTEN void softmax(const float* x, int64_t length, bool as_logarithm, float* y) {
  const float largest = reduce_row<Maximum>(x, length);
  const float total = combine_row<Sum>(length, [=](int64_t k, int64_t count) {
    const Vector power = exp(load(x + k, count) - all(largest));
    if (!as_logarithm) store(power, y + k, count);
    return power;
  });
  if (as_logarithm)
    map_row(x, length, y, [largest, shift = std::log(total)](Vector v) { return v - all(largest) - all(shift); });
  else
    map_row(y, length, y, [scale = 1 / total](Vector v) { return v * all(scale); });
}

void softmax_columns(const float* x, int64_t length, int64_t stride, int64_t count, float* y) {
  for (int64_t column = 0; column < count; column += lanes) {
    const int64_t left = count - column, end = column + (length * stride);
    Vector largest = all(-HUGE_VALF), total = all(0);
    for (int64_t k = column; k < end; k += stride) largest = larger(largest, load(x + k, left));
    for (int64_t k = column; k < end; k += stride) {
      const Vector power = exp(load(x + k, left) - largest);
      store(power, y + k, left);
      total += power;
    }
    const Vector scale = all(1) / total;
    for (int64_t k = column; k < end; k += stride) store(load(y + k, left) * scale, y + k, left);
  }
}

// The mean is taken off before squaring, since it may be far larger than the deviation.
HWY_FLATTEN void standardize(const float* x, int64_t length, float epsilon, float* y) {
  const auto size = static_cast<float>(length);
  const float mean = reduce_row<Sum>(x, length) / size;
  const float squares = combine_row<Sum>(length, [=](int64_t k, int64_t count) {
    const Vector deviation = load(x + k, count) - all(mean);
    return deviation * deviation;
  });
  const float scale = 1 / std::sqrt((squares / size) + epsilon);
  map_row(x, length, y, [=](Vector v) { return (v - all(mean)) * all(scale); });
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(reduce);
HWY_EXPORT(softmax);
HWY_EXPORT(softmax_columns);
HWY_EXPORT(standardize);

void reduce(Reduction kind, const float* x, int64_t length, int64_t stride, int64_t count, float divisor, float* y) {
  HWY_DYNAMIC_DISPATCH(reduce)(kind, x, length, stride, count, divisor, y);
}

void softmax(const float* x, int64_t length, bool as_logarithm, float* y) {
  HWY_DYNAMIC_DISPATCH(softmax)(x, length, as_logarithm, y);
}

void softmax_columns(const float* x, int64_t length, int64_t stride, int64_t count, float* y) {
  HWY_DYNAMIC_DISPATCH(softmax_columns)(x, length, stride, count, y);
}

void standardize(const float* x, int64_t length, float epsilon, float* y) {
  HWY_DYNAMIC_DISPATCH(standardize)(x, length, epsilon, y);
}

}  // namespace nncv::cpu::vector
#endif
