#include <cmath>
#include <numbers>

#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

Rule unary(std::string_view core_op) {
  return computing([=](Lowering& op) { return op.emit(core_op, {real(op, 0)}); });
}

Rule binary(std::string_view core_op) {
  return computing([=](Lowering& op) { return op.binary(core_op, real(op, 0), real(op, 1)); });
}

Rule extremum(std::string_view core_op) {
  return moving([=](Lowering& op) { return op.binary(core_op, op.input(0), op.input(1)); });
}

Rule bounded(double low, double high) {
  return computing([=](Lowering& op) { return op.clip(real(op, 0), low, high); });
}

Value square_of(Emitter& op, const Value& x) { return op.mul(x, x); }

Value floored_quotient(Emitter& op, const Value& x, const Value& y) {
  return is_float(x.dtype()) ? op.emit("Floor", {op.div(x, y)}) : op.div(op.sub(x, op.binary("Mod", x, y)), y);
}

Value floored_remainder(Lowering& op) {
  const Value x = op.input(0), y = op.input(1);
  if (!is_float(x.dtype())) return op.binary("Mod", x, y);
  const Value rest = op.emit("Mod", {x, y}, {{"fmod", true}});
  return op.where(op.binary("Less", op.mul(op.emit("Sign", {rest}), op.emit("Sign", {y})), 0.0), op.add(rest, y), rest);
}

Value shifted_right(Lowering& op) {
  const Value x = op.input(0);
  const int64_t bits = bits_of(x.dtype());
  if (bits > 32) fail(code::unsupported, "shifting {} is not supported", x.dtype());
  const Value powers = constant(mapped(iota(0, bits), [](int64_t k) { return int64_t{1} << k; }));
  const Value divisor =
      op.gather(powers, op.clip(op.cast(op.input(1), DType::int64), 0, static_cast<double>(bits - 1)), 0);
  return op.cast(floored_quotient(op, op.cast(x, DType::int64), divisor), x.dtype());
}

// The reciprocal has the sign of a zero too.
Value angle(Lowering& op) {
  const Value y = op.input(0), x = op.input(1);
  const auto is_negative = [&](const Value& side) { return op.binary("Less", op.add(side, op.div(1.0, side)), 0.0); };
  const Value slope = op.emit("Atan", {op.where(op.binary("Equal", y, 0.0), y, op.div(y, x))});
  const Value half_turn = op.where(is_negative(y), scalar(y.dtype(), -std::numbers::pi), std::numbers::pi);
  return op.where(is_negative(x), op.add(slope, half_turn), slope);
}

Value sum_of_all(Lowering& op) {
  Value total = real(op, 0);
  for (int64_t k = 1; k < std::ssize(op.node().inputs); ++k) total = op.add(total, real(op, k));
  return total;
}

// Weights in float16 are widened when they are first used.
Value widened(Lowering& op) {
  const Value x = real(op, 0);
  if (!x.is_weight() || x.dtype() == DType::float32) return op.cast(x, DType::float32);
  return Value::weight(
      "", Tensor::deferred(DType::float32, x.extents(), [stored = *x.known()] { return stored.cast(DType::float32); }));
}

// The range is moved so that 0 is one of its levels.
Value falsely_quantized(Lowering& op) {
  const auto low = static_cast<float>(op.real("min", 0)), high = static_cast<float>(op.real("max", 0));
  const float levels = std::exp2(static_cast<float>(op.integer("num_bits", 0))) - 1, scale = (high - low) / levels;
  const float zero = std::round(std::max(std::min(-low / scale, levels), 0.0F)), least = -zero * scale;
  const Value steps = op.mul(op.sub(op.clip(op.input(0), least, (levels - zero) * scale), least), 1 / scale);
  return op.add(op.mul(op.round_halves_away(steps), scale), least);
}

// A condition with one axis picks whole rows.
Value selected_by_rows(Lowering& op) {
  const Value condition = op.input(0), x = op.input(1);
  return op.where(condition.rank() == 1 && x.rank() > 1 ? op.aligned(condition, 0, x.rank()) : condition, x,
                  op.input(2));
}

Value bucket_of(Lowering& op) {
  const Reals bounds = op.reals("boundaries", {});
  const Value x = op.cast(op.input(0), op.input(0).dtype() == DType::float64 ? DType::float64 : DType::float32);
  const Value is_below =
      op.binary("Less", op.unsqueeze(x, {x.rank()}), constant(Tensor::of(x.dtype(), {std::ssize(bounds)}, bounds)));
  return op.sub(static_cast<double>(bounds.size()),
                op.reduce("ReduceSum", op.cast(is_below, DType::int32), {x.rank()}, false));
}

Value reinterpreted(Lowering& op) {
  if (bits_of(op.input(0).dtype()) != bits_of(declared_dtype(op)))
    fail(code::unsupported, "types of two widths are not supported");
  const bool are_integers = is_integer(op.input(0).dtype()) && is_integer(declared_dtype(op));
  return op.emit(are_integers ? "Cast" : "BitCast", {op.input(0)}, {{"to", declared_dtype(op)}});
}

}  // namespace

Rules elementwise() {
  return {
      {"ABS", unary("Abs")},
      {"ADD", binary("Add")},
      {"ADD_N", computing(sum_of_all)},
      {"ATAN2", computing(angle)},
      {"BITCAST", moving(reinterpreted)},
      {"BITWISE_XOR", binary("BitwiseXor")},
      {"BUCKETIZE", computing(bucket_of)},
      {"CAST", moving([](Lowering& op) { return op.cast(op.input(0), declared_dtype(op)); })},
      {"CEIL", unary("Ceil")},
      {"COS", unary("Cos")},
      {"DEQUANTIZE", computing(widened)},
      {"DIV", binary("Div")},
      {"ELU", unary("Elu")},
      {"EQUAL", binary("Equal")},
      {"EXP", unary("Exp")},
      {"FAKE_QUANT", computing(falsely_quantized)},
      {"FLOOR", unary("Floor")},
      {"FLOOR_DIV", computing([](Lowering& op) { return floored_quotient(op, op.input(0), op.input(1)); })},
      {"FLOOR_MOD", computing(floored_remainder)},
      {"FlexErf", unary("Erf")},
      {"GELU", computing([](Lowering& op) {
         return op.emit("Gelu", {real(op, 0)}, {{"approximate", op.flag("approximate", false) ? "tanh" : "none"}});
       })},
      {"GREATER", binary("Greater")},
      {"GREATER_EQUAL", binary("GreaterOrEqual")},
      {"HARD_SWISH", unary("HardSwish")},
      {"LEAKY_RELU",
       computing([](Lowering& op) { return op.emit("LeakyRelu", {real(op, 0)}, {{"alpha", op.real("alpha", 0)}}); })},
      {"LESS", binary("Less")},
      {"LESS_EQUAL", binary("LessOrEqual")},
      {"LOG", unary("Log")},
      {"LOGICAL_AND", binary("And")},
      {"LOGICAL_NOT", unary("Not")},
      {"LOGICAL_OR", binary("Or")},
      {"LOGISTIC", unary("Sigmoid")},
      {"MAXIMUM", extremum("Max")},
      {"MINIMUM", extremum("Min")},
      {"MUL", binary("Mul")},
      {"NEG", unary("Neg")},
      {"NOT_EQUAL",
       computing([](Lowering& op) { return op.emit("Not", {op.binary("Equal", real(op, 0), real(op, 1))}); })},
      {"POW", binary("Pow")},
      {"PRELU", binary("PRelu")},
      {"QUANTIZE", computing([](Lowering& op) { return real(op, 0); })},
      {"RELU", unary("Relu")},
      {"RELU6", bounded(0, 6)},
      {"RELU_0_TO_1", bounded(0, 1)},
      {"RELU_N1_TO_1", bounded(-1, 1)},
      {"RIGHT_SHIFT", computing(shifted_right)},
      {"ROUND", unary("Round")},
      {"RSQRT", computing([](Lowering& op) { return op.emit("Reciprocal", {op.emit("Sqrt", {real(op, 0)})}); })},
      {"SELECT", moving(selected_by_rows)},
      {"SELECT_V2", moving([](Lowering& op) { return op.where(op.input(0), op.input(1), op.input(2)); })},
      {"SIGN", unary("Sign")},
      {"SIN", unary("Sin")},
      {"SQRT", unary("Sqrt")},
      {"SQUARE", computing([](Lowering& op) { return square_of(op, real(op, 0)); })},
      {"SQUARED_DIFFERENCE", computing([](Lowering& op) { return square_of(op, op.sub(real(op, 0), real(op, 1))); })},
      {"SUB", binary("Sub")},
      {"TANH", unary("Tanh")},
  };
}

}  // namespace nncv::tflite
