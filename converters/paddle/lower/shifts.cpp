// Shifts of bits, as arithmetic in int64, since runtimes shift only unsigned numbers.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

constexpr int64_t widest = 64;

// The last power wraps around to the least int64.
Value power_of_two(Emitter& op, const Value& exponents) {
  const Ints powers = mapped(iota(0, widest), [](int64_t k) { return static_cast<int64_t>(uint64_t{1} << k); });
  return op.gather(constant(powers), op.clip(exponents, 0, widest - 1), 0);
}

// A shift that is negative, or not below the type's width, moves all the bits out.
Value shift_bits(Lowering& op) {
  const DType dtype = op.input("x").dtype();
  const Value x = op.cast(op.input("x"), DType::int64), places = op.cast(op.input("y"), DType::int64);
  const double width = bits_of(dtype);
  const bool keeps_sign = op.flag("is_arithmetic", true);
  const Value fits = op.emit("And", {op.binary("GreaterOrEqual", places, 0.0), op.binary("Less", places, width)});
  const Value factor = power_of_two(op, places);
  if (op.node().op == "bitwise_left_shift") return op.cast(op.where(fits, op.mul(x, factor), 0.0), dtype);

  // Division truncates, so a negative number is inverted before and after.
  const Value is_negative = op.binary("Less", x, 0.0);
  const auto inverted = [&](const Value& z) { return op.where(is_negative, op.sub(-1.0, z), z); };
  const Value shifted = inverted(op.where(fits, op.div(inverted(x), factor), 0.0));
  if (keeps_sign) return op.cast(shifted, dtype);
  const Value has_ones = op.emit("And", {is_negative, op.binary("Greater", places, 0.0)});
  const Value cleared = op.where(has_ones, op.add(shifted, power_of_two(op, op.sub(width, places))), shifted);
  return op.cast(op.where(fits, cleared, 0.0), dtype);
}

}  // namespace

Definitions shifts() {
  return {
      {"bitwise_left_shift", "x y -> out", result<shift_bits>},
      {"bitwise_right_shift", "x y -> out", result<shift_bits>},
  };
}

}  // namespace nncv::paddle
