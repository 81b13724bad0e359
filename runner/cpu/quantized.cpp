// A float32 holds every integer up to 2^24, so the float kernels can do 8-bit arithmetic with no rounding at all.
#include "runner/cpu/quantized.h"

#include <cmath>

#include "passes/decompose/decompose.h"

namespace nncv::cpu {
namespace {

bool is_byte(const Value& value) { return value.dtype() == DType::uint8 || value.dtype() == DType::int8; }
bool is_single(const Value& value) { return !value || product(value.extents()) == 1; }

Value in_floats(Emitter& op, const Value& x) { return op.cast(x, DType::float32); }

/// A single value, or one for each index along an axis, shaped to broadcast against a tensor of some rank.
Value along(Emitter& op, const Value& table, int64_t axis, int64_t rank) {
  return is_single(table) ? op.reshape(table, {}) : op.aligned(op.flattened(table), axis, rank);
}

bool quantize_bytes(Lowering& op) {
  return is_byte(op.node().outputs[0]) && op.input(0).dtype() == DType::float32 && !op.flag("block_size") &&
         !op.flag("precision") && apply_decomposition(op);
}

bool dequantize_bytes(Lowering& op) {
  return is_byte(op.input(0)) && !op.flag("block_size") && apply_decomposition(op);
}

/// A constant weight less its zero point. A convolution's filters run along its first axis, and a matrix's along its
/// last.
struct Filters {
  Filters(const Value& weight, const Value& zero_point, bool convolves)
      : items(weight.known()->values<float>()),
        count(weight.extents()[convolves ? 0 : 1]),
        stride(convolves ? std::ssize(items) / count : 1) {
    if (!zero_point) return;
    const Tensor& given = *zero_point.known();
    const auto zeros = given.reshaped({given.count()}).broadcast({count}).values<float>();
    for_each([&](int64_t filter, float& item) { item -= zeros[filter]; });
  }

  void for_each(const auto& visit) {
    for (auto item = items.begin(); item != items.end();)
      for (int64_t filter = 0; filter < count; ++filter)
        for (int64_t k = 0; k < stride; ++k) visit(filter, *item++);
  }

  /// Whether every partial sum is exact, for any input. That spans 255 and includes 0.
  bool sums_exactly() {
    Reals by_sign(2 * count);
    for_each([&](int64_t filter, float item) { by_sign[(2 * filter) + (item < 0 ? 1 : 0)] += std::abs(item); });
    return 255 * std::ranges::max(by_sign) <= 0x1p24;
  }

  /// Keeps what is left of each item over the nearest multiple of `base`, and gives how many times it held that.
  Filters split_off(float base) {
    Filters high = *this;
    for (float& item : high.items) item = std::round(item / base);
    std::ranges::transform(items, high.items, items.begin(),
                           [=](float item, float times) { return item - (times * base); });
    return high;
  }

  std::vector<float> items;
  int64_t count, stride;
};

/// As int32. A weight whose sums could be too large is taken as two small ones.
Value sums_of_products(Lowering& op, const Value& x_zero, const Value& weight, const Value& weight_zero) {
  const bool convolves = op.has("group");
  if (!is_byte(op.input(0)) || !is_byte(weight) || !is_single(x_zero) || !weight.is_weight() ||
      (weight_zero && !weight_zero.is_weight()) || (!convolves && (weight.rank() != 2 || op.input(0).rank() < 2)))
    return {};
  Value x = in_floats(op, op.input(0));
  if (x_zero) x = op.sub(x, op.reshape(in_floats(op, x_zero), {}));
  const auto sums_with = [&](const Filters& filters) {
    const Values factors = {x, constant(Tensor::of(DType::float32, weight.extents(), filters.items))};
    return op.cast(op.emit(convolves ? "Conv" : "MatMul", factors, op.node().attributes), DType::int32);
  };
  Filters low(weight, weight_zero, convolves);
  if (low.sums_exactly()) return sums_with(low);
  constexpr float base = 16;
  Filters high = low.split_off(base);
  if (!low.sums_exactly() || !high.sums_exactly()) return {};
  return op.add(op.mul(sums_with(high), base), sums_with(low));
}

bool integer_product(Lowering& op) {
  const Value sums = sums_of_products(op, op.optional_input(2), op.input(1), op.optional_input(3));
  if (sums) op.set_output(0, sums);
  return static_cast<bool>(sums);
}

bool quantized_product(Lowering& op) {
  const Values inputs = op.inputs();
  const Value &x_scale = inputs[1], &weight_scale = inputs[4], &y_scale = inputs[6], &y = op.node().outputs[0];
  if (!is_byte(y) || !is_single(x_scale) || !is_single(inputs[7])) return false;
  Value sums = sums_of_products(op, inputs[2], inputs[3], inputs[5]);
  if (!sums) return false;
  const int64_t rank = sums.rank(), axis = op.has("group") ? 1 : rank - 1;
  const auto shaped = [&](const Value& table) { return along(op, table, axis, rank); };
  if (op.optional_input(8)) sums = op.add(sums, shaped(inputs[8]));
  const Value factor = op.div(op.mul(shaped(x_scale), shaped(weight_scale)), shaped(y_scale));
  const Value steps = op.add(op.emit("Round", {op.mul(in_floats(op, sums), factor)}), shaped(in_floats(op, inputs[7])));
  op.set_output(0, op.cast(op.clip(steps, lowest_of(y.dtype()), highest_of(y.dtype())), y.dtype()));
  return true;
}

const std::map<std::string_view, bool (*)(Lowering&)> quantized_rules = {
    {"ConvInteger", integer_product},
    {"DequantizeLinear", dequantize_bytes},
    {"DynamicQuantizeLinear", apply_decomposition},
    {"MatMulInteger", integer_product},
    {"QLinearConv", quantized_product},
    {"QLinearMatMul", quantized_product},
    {"QuantizeLinear", quantize_bytes},
};

}  // namespace

std::vector<Node> quantized_parts(const Node& node) {
  const auto rule = quantized_rules.find(node.op);
  if (rule == quantized_rules.end()) return {};
  const auto is_other_float = [](const Value& value) {
    return is_float(value.dtype()) && value.dtype() != DType::float32;
  };
  if (std::ranges::any_of(concat(node.reads(), node.outputs), is_other_float)) return {};
  std::vector<Node> parts;
  for (Node& part : parts_of(node, rule->second)) {
    std::vector<Node> finer = quantized_parts(part);
    part.attributes.emplace_back(holds_integers, true);
    parts = concat(std::move(parts), finer.empty() ? std::vector{part} : finer);
  }
  return parts;
}

std::vector<std::string_view> quantized_ops() {
  return mapped(quantized_rules, [](const auto& entry) { return entry.first; });
}

}  // namespace nncv::cpu
