// Quantization that is simulated in floats, and the layers that quantize their weights on each run.
#include <numbers>

#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

Value negated_where_negative(Call& op, const Value& x, const Value& size) {
  return op.where(op.binary("Less", x, 0.0), op.emit("Neg", {size}), size);
}

// The bits that are left for the magnitude.
double magnitude_bits(Call& op, std::initializer_list<std::string_view> flags) {
  const int64_t taken = std::ranges::count_if(flags, [&](std::string_view name) { return op.flag(name); });
  if (op.integer("n") <= taken) fail(code::bad_attribute, "n is {}, which leaves no bit for a value", op.integer("n"));
  return static_cast<double>(op.integer("n") - taken);
}

Value fixed_point_quantize(Call& op) {
  const double delta = op.real("delta"), largest = (std::exp2(magnitude_bits(op, {"sign"})) - 1) * delta;
  if (!(delta > 0)) fail(code::bad_attribute, "the argument \"delta\" is {}, but must be positive", delta);
  return op.mul(op.round_halves_away(op.div(op.clip(op.input(0), op.flag("sign") ? -largest : 0, largest), delta)),
                delta);
}

// The exponent of a power of two near a size. From `boundary` times a power of two on, it is the next one's.
Value exponent_of(Call& op, const Value& size, double boundary) {
  const Value octaves = op.mul(op.emit("Log", {op.cast(size, DType::float64)}), std::numbers::log2e);
  // A size right on the boundary must not fall short of it by the logarithm's rounding.
  constexpr double margin = 1e-12;
  return op.cast(op.emit("Floor", {op.add(octaves, 1 - std::log2(boundary) + margin)}), DType::float32);
}

Value pow2_quantize(Call& op) {
  const Value x = op.input(0), size = op.emit("Abs", {x});
  const double most = op.real("m"), least = most + 1 - std::exp2(magnitude_bits(op, {"sign", "with_zero"}));
  Value y = op.binary("Pow", 2.0, op.clip(exponent_of(op, size, std::numbers::sqrt2), least, most));
  if (op.flag("with_zero")) y = op.where(op.binary("Less", size, std::exp2(least - 0.5)), 0.0, y);
  if (op.flag("sign")) return negated_where_negative(op, x, y);
  return op.where(op.binary("Less", x, 0.0), op.flag("with_zero") ? 0 : std::exp2(least), y);
}

Value between(Call& op, const Value& x, const Value& low, const Value& high) {
  return op.binary("Min", op.binary("Max", x, low), high);
}

// An end of the range: the stored one, the input's own, or a moving average of the two.
Value range_end(Call& op, int64_t k, const char* reduction) {
  Value stored = op.input(k);
  const bool averages = op.flag("ema");
  const double decay = op.real("decay");
  if (!op.flag("x_min_max")) return stored;
  Ints axes = iota(0, stored.rank());
  std::erase_if(axes, [&](int64_t axis) { return stored.dim(axis) != 1; });
  const Value own = op.reduce(reduction, op.input(0), axes, true);
  return averages ? op.add(op.mul(stored, decay), op.mul(own, 1 - decay)) : own;
}

// The range is nudged so that zero is one of the levels.
Value min_max_quantize(Call& op) {
  const Value low = range_end(op, 1, "ReduceMin");
  const Value high = op.binary("Max", range_end(op, 2, "ReduceMax"), op.add(low, op.real("eps")));
  const Value first_level = op.input(3), last_level = op.input(4);
  const Value step = op.div(op.sub(high, low), op.sub(last_level, first_level));
  const Value zero = between(op, op.round_halves_away(op.sub(first_level, op.div(low, step))), first_level, last_level);
  const Value start = op.mul(op.sub(first_level, zero), step), end = op.mul(op.sub(last_level, zero), step);
  return op.add(op.mul(op.round_halves_away(op.div(op.sub(between(op, op.input(0), start, end), start), step)), step),
                start);
}

Value prune(Call& op) {
  const Value x = op.input(0), sizes = op.emit("Abs", {x});
  const auto rate = static_cast<float>(op.real("rate"));
  if (std::isnan(rate) || rate < 0 || rate > 1)
    fail(code::bad_attribute, "the rate is {}, but must be from 0 to 1", rate);
  if (rate == 1) return op.full(x.shape(), DType::float32, 0);
  const Dim count = product(x.shape());
  const Value ascending = op.emit_many(2, "TopK", {op.reshape(sizes, {count}), op.sizes({count})}, {{"largest", 0}})[0];
  const Value place = op.cast(op.mul(op.number(count - 1, DType::float32), rate), DType::int64);
  return op.where(op.binary("Less", sizes, op.emit("Gather", {ascending, place})), 0.0, x);
}

Value binary_weight(Call& op, bool) {
  const Value weight = op.input(1);
  return op.where(op.binary("Equal", weight, 0.0), op.real("quantize_zero_to"), op.emit("Sign", {weight}));
}

// Each output has the mean size of its weights as a scale.
Value scaled_binary_weight(Call& op, bool is_affine) {
  const Value weight = op.input(1);
  const Ints axes = is_affine ? Ints{0} : iota(1, weight.rank());
  return op.mul(binary_weight(op, is_affine), op.reduce("ReduceMean", op.emit("Abs", {weight}), axes, true));
}

// Incremental quantization: the weights that are marked as fixed become powers of two, or zero.
Value incremental_weight(Call& op, bool) {
  op.ignore({"selection_algorithm", "seed"});
  if (std::ranges::contains(op.integers("inq_iterations"), 0))
    fail(code::unsupported, "inq_iterations holds 0, so that its first run is a step of training");
  const Value weight = op.input(1), size = op.emit("Abs", {weight});
  const Value largest = op.reduce("ReduceMax", size, iota(0, weight.rank()), false);
  const Value most = exponent_of(op, op.where(op.binary("Equal", largest, 0.0), 1.0, largest), 1.5);
  const Value least = op.add(most, 1 - std::floor(std::exp2(op.real("num_bits") - 2)));
  const Value power = op.binary("Pow", 2.0, between(op, exponent_of(op, size, 1.5), least, most));
  const Value is_pruned = op.binary("Less", size, op.binary("Pow", 2.0, op.sub(least, 1.0)));
  return op.where(op.binary("Equal", op.indices(2), 1.0),
                  op.where(is_pruned, 0.0, negated_where_negative(op, weight, power)), weight);
}

void add_layers(Rules& rules, const std::string& prefix, Value (*weight)(Call&, bool is_affine), int64_t bias) {
  rules.push_back(rule(prefix + "Affine",
                       [=](Call& op) { return affine(op, op.input(0), weight(op, true), op.optional_input(bias)); }));
  rules.push_back(rule(prefix + "Convolution", [=](Call& op) {
    return convolve(op, op.input(0), weight(op, false), op.optional_input(bias));
  }));
}

}  // namespace

Rules quantization() {
  Rules rules = {
      rule("FixedPointQuantize", fixed_point_quantize),
      rule("MinMaxQuantize", min_max_quantize),
      rule("Pow2Quantize", pow2_quantize),
      rule("Prune", prune),
  };
  add_layers(rules, "BinaryConnect", binary_weight, 3);
  add_layers(rules, "BinaryWeight", scaled_binary_weight, 4);
  add_layers(rules, "INQ", incremental_weight, 3);
  return rules;
}

}  // namespace nncv::nnp
