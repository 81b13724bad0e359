#include "graph/tensors/minifloat.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace nncv {
namespace {

// The codes of magnitudes rise with their values, so a format is told by where the finite ones end.
struct Format {
  int mantissa_bits;
  int bias;
  uint16_t sign;
  uint16_t highest;
  uint16_t nan;
  bool has_infinity;
};

[[gnu::always_inline]] inline Format format_of(DType dtype) {
  switch (dtype) {
    case DType::float16: return {10, 15, 0x8000, 0x7BFF, 0x7E00, true};
    case DType::bfloat16: return {7, 127, 0x8000, 0x7F7F, 0x7FC0, true};
    case DType::float8e4m3fn: return {3, 7, 0x80, 0x7E, 0x7F, false};
    case DType::float8e4m3fnuz: return {3, 8, 0x80, 0x7F, 0x80, false};
    case DType::float8e5m2: return {2, 15, 0x80, 0x7B, 0x7E, true};
    case DType::float8e5m2fnuz: return {2, 16, 0x80, 0x7F, 0x80, false};
    default: return {1, 1, 0x8, 0x7, 0, false};  // float4e2m1, which has no NaN.
  }
}

// For normal numbers, and several times as quick as ldexp and ilogb.
constexpr int double_bias = 1023, double_mantissa_bits = 52;
double power_of_two(int exponent) {
  return std::bit_cast<double>(int64_t{exponent + double_bias} << double_mantissa_bits);
}
int exponent_of(double magnitude) {
  return static_cast<int>(std::bit_cast<int64_t>(magnitude) >> double_mantissa_bits) - double_bias;
}

// float8e8m0 is a bare exponent, with no sign and no zero.
constexpr int exponent_bias = 127, exponent_nan = 255;

uint16_t encode_exponent(double value) {
  if (!std::isfinite(value) || value < 0) return exponent_nan;
  if (value == 0) return 0;
  return std::clamp(std::ilogb(value / 0.75) + exponent_bias, 0, exponent_nan);
}

}  // namespace

double decode_minifloat(DType dtype, uint16_t bits) {
  if (dtype == DType::float8e8m0) return bits == exponent_nan ? NAN : std::ldexp(1.0, bits - exponent_bias);
  const Format format = format_of(dtype);
  const int magnitude = bits & (format.sign - 1);
  const double sign = (bits & format.sign) != 0 ? -1 : 1;
  if (format.has_infinity && magnitude == format.highest + 1) return sign * HUGE_VAL;
  if (magnitude > format.highest || (bits == format.sign && format.nan == format.sign)) return NAN;

  const int exponent = std::max(magnitude >> format.mantissa_bits, 1);
  const int significand = magnitude - ((exponent - 1) << format.mantissa_bits);
  return sign * significand * power_of_two(exponent - format.bias - format.mantissa_bits);
}

uint16_t encode_minifloat(DType dtype, double value) {
  if (dtype == DType::float8e8m0) return encode_exponent(value);
  const Format format = format_of(dtype);
  if (std::isnan(value)) return format.nan;
  const uint16_t sign = std::signbit(value) ? format.sign : 0;

  const double magnitude = std::min(std::abs(value), 1e300);
  const int exponent = std::max(exponent_of(magnitude) + format.bias, 1);
  const auto significand = std::lrint(magnitude * power_of_two(format.bias + format.mantissa_bits - exponent));
  const int64_t bits = ((exponent - 1) << format.mantissa_bits) + significand;
  if (bits > format.highest) {
    if (format.has_infinity) return sign | (format.highest + 1);
    return sign | (format.nan != 0 ? format.nan : format.highest);
  }
  return bits == 0 && format.nan == format.sign ? 0 : sign | bits;
}

double highest_minifloat(DType dtype) {
  return decode_minifloat(dtype, dtype == DType::float8e8m0 ? exponent_nan - 1 : format_of(dtype).highest);
}

}  // namespace nncv
