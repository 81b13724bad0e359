// A float32 holds every integer up to 2^24, so the float kernels can do 8-bit arithmetic with no rounding at all.
#include "runner/cpu/quantized.h"

#include <cmath>

#include "runner/cpu/spelling.h"

namespace nncv::cpu {
namespace {

bool is_byte(const Value& value) { return value.dtype() == DType::uint8 || value.dtype() == DType::int8; }
bool is_single(const Value& value) { return !value || product(value.extents()) == 1; }

Value centred(Spelling& op, const Value& zero_point, int64_t axis = 0) {
  const Value x = op.in_floats(op.x);
  return zero_point ? op.sub(x, op.along(axis, x.rank(), op.in_floats(zero_point))) : x;
}

Value rounded(Spelling& op, const Value& scaled, const Value& zero_point, int64_t axis = 0) {
  const DType dtype = op.node.outputs[0].dtype();
  Value y = op.emit("Round", {scaled});
  if (zero_point) y = op.add(y, op.along(axis, y.rank(), op.in_floats(zero_point)));
  return op.cast(op.clip(y, lowest_of(dtype), highest_of(dtype)), dtype);
}

Values quantize(Spelling& op) {
  if (!is_byte(op.node.outputs[0]) || !is_float(op.node.inputs[1].dtype()) || op.flag("block_size") ||
      op.flag("precision"))
    return {};
  const int64_t axis = op.integer("axis");
  return {
      rounded(op, op.div(op.in_floats(op.x), op.along(axis, op.x.rank(), op.node.inputs[1])), op.node.input(2), axis)};
}

Values dequantize(Spelling& op) {
  if (!is_byte(op.x) || op.flag("block_size")) return {};
  const int64_t axis = op.integer("axis");
  return {op.mul(centred(op, op.node.input(2), axis), op.along(axis, op.x.rank(), op.node.inputs[1]))};
}

Values quantize_dynamically(Spelling& op) {
  const auto extreme = [&](const std::string& kind) {
    return op.binary(kind, op.reduce("Reduce" + kind, op.x, iota(0, op.x.rank()), false), 0.0);
  };
  const Value low = extreme("Min"), high = extreme("Max");
  const Value scale = op.where(op.binary("Equal", high, low), 1.0, op.div(op.sub(high, low), 255.0));
  const Value zero_point = op.emit("Round", {op.clip(op.div(op.mul(low, -1.0), scale), 0, 255)});
  return {rounded(op, op.div(op.x, scale), zero_point), scale, op.cast(zero_point, DType::uint8)};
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
Value sums_of_products(Spelling& op, const Value& x_zero, const Value& weight, const Value& weight_zero) {
  const bool convolves = op.has("group");
  if (!is_byte(op.x) || !is_byte(weight) || !is_single(x_zero) || !weight.is_weight() ||
      (weight_zero && !weight_zero.is_weight()) || (!convolves && (weight.rank() != 2 || op.x.rank() < 2)))
    return {};
  const Value x = centred(op, x_zero);
  const auto sums_with = [&](const Filters& filters) {
    const Values factors = {x, constant(Tensor::of(DType::float32, weight.extents(), filters.items))};
    return op.cast(op.emit(convolves ? "Conv" : "MatMul", factors, op.node.attributes), DType::int32);
  };
  Filters low(weight, weight_zero, convolves);
  if (low.sums_exactly()) return sums_with(low);
  constexpr float base = 16;
  Filters high = low.split_off(base);
  if (!low.sums_exactly() || !high.sums_exactly()) return {};
  return op.add(op.mul(sums_with(high), base), sums_with(low));
}

Values integer_product(Spelling& op) {
  const Value sums = sums_of_products(op, op.node.input(2), op.node.inputs[1], op.node.input(3));
  return sums ? Values{sums} : Values{};
}

Values quantized_product(Spelling& op) {
  const Values& inputs = op.node.inputs;
  const Value &x_scale = inputs[1], &weight_scale = inputs[4], &y_scale = inputs[6];
  if (!is_byte(op.node.outputs[0]) || !is_single(x_scale)) return {};
  Value sums = sums_of_products(op, inputs[2], inputs[3], inputs[5]);
  if (!sums) return {};
  const int64_t rank = sums.rank(), axis = op.has("group") ? 1 : rank - 1;
  if (op.node.input(8)) sums = op.add(sums, op.per_channel(inputs[8]));
  const auto shaped = [&](const Value& scale) { return op.along(axis, rank, scale); };
  const Value factor = op.div(op.mul(shaped(x_scale), shaped(weight_scale)), shaped(y_scale));
  return {rounded(op, op.mul(op.cast(sums, DType::float32), factor), inputs[7])};
}

const std::map<std::string_view, Values (*)(Spelling&)> spellings = {
    {"ConvInteger", integer_product},
    {"DequantizeLinear", dequantize},
    {"DynamicQuantizeLinear", quantize_dynamically},
    {"MatMulInteger", integer_product},
    {"QLinearConv", quantized_product},
    {"QLinearMatMul", quantized_product},
    {"QuantizeLinear", quantize},
};

}  // namespace

std::vector<Node> quantized_parts(const Node& node) {
  const auto spelling = spellings.find(node.op);
  if (spelling == spellings.end()) return {};
  const auto is_other_float = [](const Value& value) {
    return is_float(value.dtype()) && value.dtype() != DType::float32;
  };
  if (std::ranges::any_of(concat(node.reads(), node.outputs), is_other_float)) return {};
  std::vector<Node> parts = parts_of(node, spelling->second);
  for (Node& part : parts) part.attributes.emplace_back(holds_integers, true);
  return parts;
}

std::vector<std::string_view> quantized_ops() {
  return mapped(spellings, [](const auto& entry) { return entry.first; });
}

}  // namespace nncv::cpu
