// Included once for each target. The polynomials are least-squares fits, and each function is right to a few units in
// the last place.
#include <hwy/contrib/math/math-inl.h>

#include <cfloat>
#include <numbers>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {

constexpr hn::RebindToSigned<decltype(floats)> integers;
using Integers = hn::Vec<decltype(integers)>;

/// The highest power comes first.
template <size_t count>
HWY_INLINE Vector polynomial(Vector x, const float (&coefficients)[count]) {
  Vector sum = all(coefficients[0]);
  NNCV_UNROLL for (size_t k = 1; k < count; ++k) sum = hn::MulAdd(sum, x, all(coefficients[k]));
  return sum;
}

/// e^x as 2^exponent * (1 + fraction).
struct Exponential {
  Integers exponent;
  Vector fraction, whole;
};

HWY_INLINE Exponential split_exponential(Vector x) {
  // A sum this large has no bits left for a fraction, so its lowest ones are the rounded addend.
  const Vector shifter = all(0x1.8p23F), shifted = hn::MulAdd(x, all(std::numbers::log2e_v<float>), shifter);
  const Vector whole = shifted - shifter;
  // The first part of ln 2 is short enough for its product to be exact.
  constexpr float coarse = 0x1.63p-1F, fine = std::numbers::ln2 - coarse;
  const Vector rest = hn::NegMulAdd(whole, all(fine), hn::NegMulAdd(whole, all(coarse), x));
  const Vector curve = polynomial(rest, {0.00139403227F, 0.00836656243F, 0.0416663662F, 0.166665435F, 0.5F});
  return {hn::BitCast(integers, shifted) - hn::BitCast(integers, shifter), hn::MulAdd(rest * rest, curve, rest), whole};
}

HWY_INLINE Vector power_of_two(Integers exponent) {
  return hn::BitCast(floats, hn::ShiftLeft<23>(exponent + hn::Set(integers, 127)));
}

HWY_INLINE Vector exp(Vector x) {
  const Vector least = all(-104);
  const auto [exponent, fraction, whole] = split_exponential(clamped(x, least, all(89)));
  // Masked scores skip the underflow, which some processors trap on.
  const Vector mantissa = hn::IfThenZeroElse(x < least, fraction + all(1));
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) return hn::MulByFloorPow2(mantissa, whole);
  // Two factors reach subnormal numbers and infinity.
  const Integers half = hn::ShiftRight<1>(exponent);
  return mantissa * power_of_two(half) * power_of_two(exponent - half);
}

/// Exact near 0, and for any x up to 88.
HWY_INLINE Vector exp_minus_one(Vector x) {
  const auto [exponent, fraction, whole] = split_exponential(clamped(x, all(-87), all(88)));
  const Vector scale = power_of_two(exponent);
  return hn::MulAdd(scale, fraction, scale - all(1));
}

HWY_INLINE Vector sigmoid(Vector x) { return all(1) / (all(1) + exp(hn::Neg(x))); }

HWY_INLINE Vector swish(Vector x) { return x / (all(1) + exp(hn::Neg(x))); }

HWY_INLINE Vector tanh(Vector x) {
  const Vector excess = exp_minus_one(x + x);
  return excess / (excess + all(2));
}

HWY_INLINE Vector erf(Vector x) {
  const Vector square = x * x;
  const Vector above =
      polynomial(square, {2.05008928e-06F, 0.000284883223F, 0.00376562751F, 0.0527487583F, 0.19040668F, 1.12837911F});
  const Vector below =
      polynomial(square, {3.80917591e-05F, 0.00116253854F, 0.0149692371F, 0.114109203F, 0.502076268F, 1.0F});
  const auto rounds_to_one = hn::Abs(x) > all(3.92F);
  return hn::IfThenElse(rounds_to_one, hn::CopySignToAbs(all(1), x), clamped(x * above / below, all(-1), all(1)));
}

HWY_INLINE Vector gelu(Vector x) {
  return x * hn::MulAdd(erf(x * all(1 / std::numbers::sqrt2_v<float>)), all(0.5F), all(0.5F));
}

HWY_INLINE Vector sign(Vector x) { return hn::IfThenElse(hn::Abs(x) > all(0), hn::CopySignToAbs(all(1), x), x); }

// ln(1 + t) is 2 atanh(t / (2 + t)).
HWY_INLINE Vector softplus(Vector x) {
  const Vector small = exp(hn::Neg(hn::Abs(x))), ratio = small / (small + all(2));
  const Vector series = polynomial(ratio * ratio, {2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F});
  return hn::MulAdd(ratio, series, at_least(x, all(0)));
}

/// A function of one element at a time.
HWY_INLINE Vector call(float (*function)(float, float), Vector a, Vector b) {
  float left[lanes], right[lanes];
  store(a, left);
  store(b, right);
  for (int64_t k = 0; k < lanes; ++k) left[k] = function(left[k], right[k]);
  return load(left);
}

HWY_INLINE bool lies_within(Vector x, float low, float high) {
  return hn::AllTrue(floats, hn::And(x >= all(low), x <= all(high)));
}

/// Where Highway's waves hold.
constexpr float widest_angle = 39000;

HWY_INLINE Vector sin(Vector x) {
  return lies_within(x, -widest_angle, widest_angle) ? hn::Sin(floats, x)
                                                     : call([](float a, float) { return std::sin(a); }, x, x);
}

HWY_INLINE Vector cos(Vector x) {
  return lies_within(x, -widest_angle, widest_angle) ? hn::Cos(floats, x)
                                                     : call([](float a, float) { return std::cos(a); }, x, x);
}

// Models round logarithms and powers to whole numbers, so these are computed in doubles, to be right to the last bit.
constexpr hn::Repartition<double, decltype(floats)> doubles;
using Doubles = hn::Vec<decltype(doubles)>;

HWY_INLINE Vector in_doubles(Vector a, Vector b, auto function) {
  const hn::Half<decltype(floats)> half;
  const Doubles lower = function(hn::PromoteLowerTo(doubles, a), hn::PromoteLowerTo(doubles, b));
  const Doubles upper = function(hn::PromoteUpperTo(doubles, a), hn::PromoteUpperTo(doubles, b));
  return hn::Combine(floats, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
}

HWY_INLINE Vector log(Vector x) {
  if (!lies_within(x, FLT_TRUE_MIN, FLT_MAX)) return call([](float a, float) { return std::log(a); }, x, x);
  return in_doubles(x, x, [](Doubles a, Doubles) { return hn::Log(doubles, a); });
}

HWY_INLINE Vector power(Vector x, Vector y) {
  if (!lies_within(x, FLT_TRUE_MIN, FLT_MAX) || !lies_within(y, -FLT_MAX, FLT_MAX))
    return call([](float a, float b) { return std::pow(a, b); }, x, y);
  return in_doubles(x, y, [](Doubles a, Doubles b) {
    const Doubles beyond_floats = hn::Set(doubles, 128);
    return hn::Exp(doubles, hn::Clamp(hn::Log(doubles, a) * b, hn::Neg(beyond_floats), beyond_floats));
  });
}

HWY_INLINE Vector hard_swish(Vector x) { return x * clamped((x + all(3)) * all(1.0F / 6), all(0), all(1)); }

}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
