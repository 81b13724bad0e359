// Paddle keeps quantized numbers as floats, and a scale is their range and not their step. Levels that fit a byte
// become QuantizeLinear and DequantizeLinear; others stay float arithmetic.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

double greatest_level(double bits) { return std::exp2(bits - 1) - 1; }

/// How levels stand for numbers.
struct Grid {
  /// One number, or a list along `axis`.
  Value range;
  int64_t axis;
  double top, bottom;
  bool rounds_away;

  [[nodiscard]] bool fits_byte() const {
    return range.dtype() == DType::float32 && top <= INT8_MAX && bottom >= INT8_MIN;
  }
  [[nodiscard]] Attributes attributes() const { return axis < 0 ? Attributes{} : Attributes{{"axis", axis}}; }
  Value against(Emitter& op, const Value& list, const Value& x) const {
    return axis < 0 ? list : op.aligned(list, axis, x.rank());
  }
};

// A negative axis means one range for the whole tensor.
Grid grid_of(Lowering& op, const Value& ranges, int64_t axis, int64_t usual_rounding) {
  const int64_t rounding = op.integer("round_type", usual_rounding);
  if (rounding != 0 && rounding != 1) fail(code::unsupported, "the round_type {} is not supported", rounding);
  const double top = op.real("qmax", greatest_level(op.real("bit_length", 8))), bottom = op.real("qmin", -top - 1);
  const Value list = op.flattened(ranges);
  if (list.dim(0) == 1) axis = -1;
  return {axis < 0 ? only_element(op, list) : list, axis, top, rounding == 1 ? -top : bottom, rounding == 1};
}

// Core rounds halves to even, so a step that is a hair short sends them away from zero. No step is rounded up, or half
// the range would fall short of its half.
Value step_of(Emitter& op, const Grid& grid) {
  constexpr float hair_short = 1 - std::numeric_limits<float>::epsilon();
  const Tensor* ranges = grid.range.known();
  if (ranges == nullptr) {
    const Value step = op.div(grid.range, grid.top);
    return grid.rounds_away ? op.mul(step, hair_short) : step;
  }
  return floats(ranges->extents(), mapped(ranges->reals(), [&](double range) -> double {
                  const auto step = static_cast<float>(range / grid.top);
                  return grid.rounds_away || step * grid.top > range ? step * hair_short : step;
                }));
}

// It gives the levels their type.
Value zero_point(Emitter& op, const Grid& grid) {
  const Shape& shape = grid.range.shape();
  return is_fixed(shape) ? constant(Tensor::of(DType::int8, to_extents(shape), Reals(product(shape).value(), 0)))
                         : op.full(shape, DType::int8, 0);
}

// Paddle widens a range of 0 before it divides.
Value divisor_of(Emitter& op, const Value& range) {
  constexpr double tiny = 1e-30, margin = 1e-6;
  if (range.known() != nullptr && std::ranges::all_of(range.known()->reals(), [](double one) { return one > tiny; }))
    return range;
  return op.where(op.binary("LessOrEqual", range, tiny), op.add(range, margin), range);
}

// As int8, if the grid fits.
Value quantized(Emitter& op, Value x, Grid grid, bool may_exceed) {
  grid.range = divisor_of(op, grid.range);
  if (!grid.fits_byte()) {
    const Value levels =
        op.clip(op.mul(grid.against(op, op.mul(op.div(1.0, grid.range), grid.top), x), x), grid.bottom, grid.top);
    return grid.rounds_away ? op.round_halves_away(levels) : op.emit("Round", {levels});
  }
  const Value step = step_of(op, grid);
  if (may_exceed && (grid.top < INT8_MAX || grid.bottom > INT8_MIN)) {
    const Value low = grid.against(op, op.mul(step, grid.bottom), x),
                high = grid.against(op, op.mul(step, grid.top), x);
    x = grid.axis < 0 ? op.emit("Clip", {x, low, high}) : op.binary("Min", op.binary("Max", x, low), high);
  }
  return op.emit("QuantizeLinear", {x, step, zero_point(op, grid)}, grid.attributes());
}

// Weights are often stored as floats that hold whole levels.
Value narrowed(const Value& levels) {
  const auto is_level = [](double x) { return x >= INT8_MIN && x <= INT8_MAX && x == std::floor(x); };
  if (!levels.is_weight() || levels.known() == nullptr || levels.dtype() == DType::int8) return levels;
  if (!std::ranges::all_of(levels.known()->reals(), is_level)) return levels;
  return Value::weight(levels.name(), levels.known()->cast(DType::int8));
}

Value restored(Emitter& op, const Value& levels, const Grid& grid) {
  if (const Value bytes = narrowed(levels); bytes.dtype() == DType::int8 && grid.range.dtype() == DType::float32)
    return op.emit("DequantizeLinear", {bytes, step_of(op, grid), zero_point(op, grid)}, grid.attributes());
  return op.div(op.mul(op.cast(levels, grid.range.dtype()), grid.against(op, grid.range, levels)), grid.top);
}

void expect_inference(const Lowering& op) {
  op.ignore({"moving_rate", "window_size"});
  if (!op.flag("is_test", true)) fail(code::unsupported, "training mode is not supported");
}

Value set_levels(Lowering& op, const Value& levels) {
  op.set_output("Levels", levels);
  return op.cast(levels, op.input("X").dtype());
}

Value given_levels(const Lowering& op) { return op.input(op.optional_input("Levels") ? "Levels" : "X"); }

// Paddle's kernels do not read the zero point.
Value convert_linearly(Lowering& op) {
  expect_inference(op);
  const Grid grid = grid_of(op, op.input("Scale"), op.integer("quant_axis", 0), 0);
  if (op.flag("only_observer", false)) return set_levels(op, op.input("X"));
  if (op.node().op == "dequantize_linear") return restored(op, given_levels(op), grid);
  return set_levels(op, quantized(op, op.input("X"), grid, true));
}

// The range is stored, or is the greatest magnitude of the tensor or of each channel.
void fake_quantize(Lowering& op) {
  const std::string& name = op.node().op;
  const Value x = op.input("X"), stored = op.optional_input("InScale");
  if (stored) expect_inference(op);
  const int64_t axis = name.contains("channel") ? op.axis("quant_axis", x, 0) : -1;
  const Ints others = axis < 0 ? iota(0, x.rank()) : erased(iota(0, x.rank()), axis);
  const Value range = stored ? stored : op.reduce("ReduceMax", op.emit("Abs", {x}), others, false);
  const Grid grid = grid_of(op, range, axis, 1);
  const Value levels = quantized(op, x, grid, static_cast<bool>(stored));
  set_result(op, name.contains("dequantize") ? restored(op, levels, grid) : set_levels(op, levels));
  op.set_output("OutScale", op.flattened(range));
}

Value dequantize_by_range(Lowering& op) {
  const double top = op.real("max_range");
  return restored(op, given_levels(op), {only_element(op, op.input("Scale")), -1, top, -top, false});
}

// One scale restores weights. Two restore a product: the first is its weights', and the second its input's.
Value dequantize_by_channel(Lowering& op) {
  const Values scales = op.inputs("Scales");
  const Reals bits = op.reals("quant_bits", {8});
  if (scales.empty() || scales.size() > 2 || bits.size() < scales.size())
    fail(code::wrong_arity, "the op must have one or two scales, and a number of bits for each");
  const int64_t of_weights = op.integer("quant_axis", 0), of_product = op.integer("x_num_col_dims", 1);
  const auto grid = [&](size_t k, const Value& range, int64_t axis) {
    return Grid{range, axis, greatest_level(bits[k]), -greatest_level(bits[k]), false};
  };
  if (scales.size() == 1) return restored(op, given_levels(op), grid(0, op.flattened(scales[0]), of_weights));
  const Value by_channel =
      restored(op, given_levels(op), grid(0, op.flattened(scales[0]), std::max<int64_t>(of_product, 1)));
  return restored(op, by_channel, grid(1, only_element(op, scales[1]), -1));
}

// It only watches a range while the model trains.
Value observe_range(Lowering& op) {
  op.ignore({"moving_rate"});
  return op.input("X");
}

}  // namespace

Definitions quantization() {
  Definitions table = {
      {"dequantize_abs_max", "X Scale", result<dequantize_by_range>},
      {"dequantize_linear", "X Scale ZeroPoint InAccum InState Levels -> Y", result<convert_linearly>},
      {"fake_channel_wise_dequantize_max_abs", "X Scales Levels", result<dequantize_by_channel>},
      {"fake_dequantize_max_abs", "X Scale Levels", result<dequantize_by_range>},
      {"fake_quantize_range_abs_max", "X InScale Iter -> Out OutScale", fake_quantize},
      {"moving_average_abs_max_scale", "X InAccum InState", result<observe_range>},
      {"quantize_linear", "X Scale ZeroPoint InAccum InState -> Y", result<convert_linearly>},
  };
  for (const std::string kind : {"quantize", "quantize_dequantize"}) {
    table.emplace_back("fake_" + kind + "_abs_max", "X -> Out OutScale", fake_quantize);
    table.emplace_back("fake_channel_wise_" + kind + "_abs_max", "X -> Out OutScale", fake_quantize);
    table.emplace_back("fake_" + kind + "_moving_average_abs_max", "X InScale InAccum InState -> Out OutScale",
                       fake_quantize);
  }
  return table;
}

}  // namespace nncv::paddle
