// QuantizeLinear and DequantizeLinear. They become core's ops of those names where these give the same numbers, so that
// a runtime sees the calibration, and arithmetic in floats elsewhere.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

/// A scale and a zero point as core takes them: single numbers, or lists along one axis.
struct Calibration {
  Value scale, zero_point;
  int64_t axis;

  Value apply(Call& op, std::string_view core, const Value& x) const {
    return op.emit(core, {x, scale, zero_point}, scale.rank() == 0 ? Attributes{} : Attributes{{"axis", axis}});
  }
};

// A constant in a type that holds all of its values.
std::optional<Tensor> exactly_as(DType dtype, const Value& value) {
  if (value.known() == nullptr) return std::nullopt;
  const Reals numbers = value.known()->reals();
  const auto fits = [&](double n) { return n == std::floor(n) && n >= lowest_of(dtype) && n <= highest_of(dtype); };
  return std::ranges::all_of(numbers, fits) ? std::optional(value.known()->cast(dtype)) : std::nullopt;
}

// The operands are x, the scale and the zero point.
std::optional<Calibration> calibration_for(Call& op, const Values& operands, DType dtype) {
  const Value &x = operands[0], &scale = operands[1];
  const std::optional<Tensor> zero_point = exactly_as(dtype, operands[2]);
  if (!zero_point || scale.shape() != to_shape(zero_point->extents()) || scale.rank() != x.rank()) return std::nullopt;
  const int64_t count = zero_point->count();
  if (count == 1) return Calibration{op.reshape(scale, {}), constant(zero_point->reshaped({})), 0};
  const int64_t axis = std::ranges::find(zero_point->extents(), count) - zero_point->extents().begin();
  if (axis == x.rank() || x.dim(axis) != count) return std::nullopt;
  return Calibration{op.reshape(scale, {count}), constant(zero_point->reshaped({count})), axis};
}

constexpr int64_t signed_bytes = 1, unsigned_bytes = 2;

// Absent unless core's QuantizeLinear is this function. It rounds halves to even, and has no narrow range.
Value bytes_of(Call& op, const Node& function) {
  const auto says = [&](const Attribute& argument) { return std::ranges::contains(function.attributes, argument); };
  if (function.op != "QuantizeLinear" || function.inputs.size() != 3 || !says({"round_mode", "HALF_TO_EVEN"}) ||
      says({"narrow_range", 1}))
    return {};
  const Values operands = op.inputs_of(function);
  const auto calibration = calibration_for(op, operands, says({"dtype", signed_bytes}) ? DType::int8 : DType::uint8);
  return calibration ? calibration->apply(op, "QuantizeLinear", operands[0]) : Value();
}

Value quantize_linear(Call& op) {
  const int64_t dtype = op.integer("dtype");
  if (dtype != signed_bytes && dtype != unsigned_bytes)
    fail(code::bad_attribute, "dtype is {}, but must be 1 or 2, for bytes", dtype);
  const double high = dtype == signed_bytes ? 127 : 255, low = high - (op.flag("narrow_range") ? 254 : 255);
  const bool to_even = op.one_of("round_mode", {"HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"}) == "HALF_TO_EVEN";
  if (Value bytes = bytes_of(op, op.node())) return bytes;
  const auto round = [&](const Value& x) { return to_even ? op.emit("Round", {x}) : op.round_halves_away(x); };
  return op.clip(op.add(round(op.div(op.input(0), op.input(1))), op.clip(round(op.input(2)), low, high)), low, high);
}

// nnabla takes any floats, and core only whole numbers. The first of a pair is made anew, so that no casts part the
// two.
Value dequantize_linear(Call& op) {
  const Values operands = {op.input(0), op.input(1), op.input(2)};
  const Node* writer = op.writer(0);
  const Value bytes = writer == nullptr ? Value() : bytes_of(op, *writer);
  for (const DType dtype : {DType::int8, DType::uint8}) {
    const auto calibration = calibration_for(op, operands, dtype);
    if (!calibration) continue;
    if (bytes && bytes.dtype() == dtype) return calibration->apply(op, "DequantizeLinear", bytes);
    if (const auto stored = exactly_as(dtype, operands[0]))
      return calibration->apply(op, "DequantizeLinear", constant(*stored));
  }
  return op.mul(op.sub(operands[0], operands[2]), operands[1]);
}

}  // namespace

Rules linear_quantization() {
  return {rule("DequantizeLinear", dequantize_linear), rule("QuantizeLinear", quantize_linear)};
}

}  // namespace nncv::nnp
