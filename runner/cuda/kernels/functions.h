// The element-wise functions.
#pragma once

#include "runner/cuda/kernels/pack.h"

namespace nncv::cuda {

enum class Function : uint8_t {
  // For floats and integers.
  take,
  select,
  add,
  subtract,
  multiply,
  maximum,
  minimum,
  leaky,
  magnitude,
  sign,
  equal,
  differ,
  less,
  less_or_equal,
  // For floats.
  divide,
  power,
  ceil,
  floor,
  round,
  sqrt,
  exp,
  log,
  erf,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  is_infinite,
  is_nan,
  celu,
  elu,
  selu,
  gelu,
  tanh_gelu,
  hard_sigmoid,
  hard_swish,
  mish,
  shrink,
  sigmoid,
  softplus,
  softsign,
  swish,
  threshold,
};

constexpr bool takes_integers(Function function) { return function <= Function::less_or_equal; }

template <class T>
NNCV_INLINE T compute_exactly(Function function, T x, T b) {
  switch (function) {
    case Function::add: return x + b;
    case Function::subtract: return x - b;
    case Function::multiply: return x * b;
    case Function::maximum: return larger(x, b);
    case Function::minimum: return smaller(x, b);
    case Function::leaky: return x < 0 ? b * x : x;
    case Function::magnitude: return x > 0 ? x : 0 - x;
    case Function::sign: return x != x ? x : static_cast<T>(int{x > 0} - int{x < 0});
    case Function::equal: return x == b ? 1 : 0;
    case Function::differ: return x != b ? 1 : 0;
    case Function::less: return x < b ? 1 : 0;
    case Function::less_or_equal: return x <= b ? 1 : 0;
    default: return b;
  }
}

NNCV_INLINE float sigmoid(float x) { return 1 / (1 + expf(-x)); }
NNCV_INLINE float softplus(float x) { return larger(x, 0.0F) + log1pf(expf(-fabsf(x))); }
NNCV_INLINE float unit_clip(float x) { return smaller(larger(x, 0.0F), 1.0F); }

NNCV_INLINE float shrink(float x, float bias, float limit) {
  if (x < -limit) return x + bias;
  return x > limit ? x - bias : 0;
}

/// `b` is the second operand, or else an op's first parameter; `c` is its second parameter.
NNCV_INLINE float compute(Function function, float x, float b, float c) {
  constexpr float root_of_half = 0.70710678F, root_of_two_over_pi = 0.79788456F;
  switch (function) {
    case Function::divide: return x / b;
    case Function::power: return b == 2 ? x * x : powf(x, b);
    case Function::ceil: return ceilf(x);
    case Function::floor: return floorf(x);
    case Function::round: return nearbyintf(x);
    case Function::sqrt: return sqrtf(x);
    case Function::exp: return expf(x);
    case Function::log: return logf(x);
    case Function::erf: return erff(x);
    case Function::sin: return sinf(x);
    case Function::cos: return cosf(x);
    case Function::tan: return tanf(x);
    case Function::asin: return asinf(x);
    case Function::acos: return acosf(x);
    case Function::atan: return atanf(x);
    case Function::sinh: return sinhf(x);
    case Function::cosh: return coshf(x);
    case Function::tanh: return tanhf(x);
    case Function::asinh: return asinhf(x);
    case Function::acosh: return acoshf(x);
    case Function::atanh: return atanhf(x);
    case Function::is_infinite: return (b != 0 && x == INFINITY) || (c != 0 && x == -INFINITY) ? 1 : 0;
    case Function::is_nan: return x != x ? 1 : 0;
    case Function::celu: return x > 0 ? x : b * expm1f(x / b);
    case Function::elu: return x > 0 ? x : b * expm1f(x);
    case Function::selu: return c * (x > 0 ? x : b * expm1f(x));
    case Function::gelu: return 0.5F * x * (1 + erff(x * root_of_half));
    case Function::tanh_gelu: return 0.5F * x * (1 + tanhf(root_of_two_over_pi * (x + (0.044715F * x * x * x))));
    case Function::hard_sigmoid: return unit_clip((b * x) + c);
    case Function::hard_swish: return x * unit_clip((x * (1.0F / 6)) + 0.5F);
    case Function::mish: return x * tanhf(softplus(x));
    case Function::shrink: return shrink(x, b, c);
    case Function::sigmoid: return sigmoid(x);
    case Function::softplus: return softplus(x);
    case Function::softsign: return x / (1 + fabsf(x));
    case Function::swish: return x * sigmoid(b * x);
    case Function::threshold: return x > b ? x : 0;
    default: return compute_exactly(function, x, b);
  }
}

/// One copy of all functions, for those that are not worth their room in every kernel.
NNCV_APART float compute_apart(Function function, float x, float b, float c) { return compute(function, x, b, c); }

template <Function function>
NNCV_INLINE Pack<float> compute_each(const Pack<float>& x, const Pack<float>& b, float c) {
  return pack_of<float>([&](int item) { return compute(function, x.items[item], b.items[item], c); });
}

NNCV_INLINE Pack<float> compute(Function function, const Pack<float>& x, const Pack<float>& b, float c) {
  switch (function) {
    case Function::add: return compute_each<Function::add>(x, b, c);
    case Function::subtract: return compute_each<Function::subtract>(x, b, c);
    case Function::multiply: return compute_each<Function::multiply>(x, b, c);
    case Function::divide: return compute_each<Function::divide>(x, b, c);
    case Function::maximum: return compute_each<Function::maximum>(x, b, c);
    case Function::minimum: return compute_each<Function::minimum>(x, b, c);
    case Function::leaky: return compute_each<Function::leaky>(x, b, c);
    case Function::erf: return compute_each<Function::erf>(x, b, c);
    case Function::gelu: return compute_each<Function::gelu>(x, b, c);
    case Function::swish: return compute_each<Function::swish>(x, b, c);
    case Function::round: return compute_each<Function::round>(x, b, c);
    case Function::sigmoid: return compute_each<Function::sigmoid>(x, b, c);
    case Function::hard_sigmoid: return compute_each<Function::hard_sigmoid>(x, b, c);
    case Function::hard_swish: return compute_each<Function::hard_swish>(x, b, c);
    default: return pack_of<float>([&](int item) { return compute_apart(function, x.items[item], b.items[item], c); });
  }
}

NNCV_INLINE Pack<int64_t> compute(Function function, const Pack<int64_t>& x, const Pack<int64_t>& b, float) {
  return pack_of<int64_t>([&](int item) { return compute_exactly(function, x.items[item], b.items[item]); });
}

}  // namespace nncv::cuda
