#include "passes/decompose/on_request.h"

namespace nncv::decompose {
namespace {

constexpr double largest_exact_sum = 1 << 24;

/// An operand less its zero point, which is one number or runs along the axis.
Value centred(Lowering& op, int64_t k, int64_t zero_point, int64_t axis) {
  Value x = op.cast(op.input(k), DType::float32);
  if (!op.optional_input(zero_point)) return x;
  const Value zero = op.cast(op.input(zero_point), DType::float32);
  return op.sub(x, zero.rank() != 1 ? zero
                                    : (zero.dim(0) == 1 ? op.reshape(zero, {})
                                                        : op.aligned(zero, normalize_axis(axis, x.rank()), x.rank())));
}

Value weighed(Lowering& op, const Values& operands) {
  return op.node().op.contains("Conv") ? op.emit("Conv", operands, op.node().attributes)
                                       : op.matmul(operands[0], operands[1]);
}

void between_pairs(Lowering& op, int64_t weight_axis) {
  const auto real = [&](int64_t k, int64_t axis) {
    return op.emit("DequantizeLinear", {op.input(k), op.input(k + 1), op.input(k + 2)}, {{"axis", axis}});
  };
  Values operands = {real(0, -2), real(3, weight_axis)};
  if (op.optional_input(8))
    operands.push_back(op.mul(op.cast(op.input(8), DType::float32), op.mul(op.input(1), op.input(4))));
  op.set_output(0, op.emit("QuantizeLinear", {weighed(op, operands), op.input(6), op.input(7)}));
}

/// The weight less its zero point, in as many digits of base 16 as keep every sum exact. The highest comes first.
/// There are none if two are too few.
std::vector<Tensor> digits_of(const Tensor& weight, const Ints& zeros, int64_t axis) {
  const int64_t run = strides_of(weight.extents())[axis], channels = weight.extents()[axis];
  const auto keeps_sums_exact = [&](const Ints& numbers) {
    Ints sums(channels);
    for (const auto [k, number] : std::views::enumerate(numbers))
      sums[k / run % channels] += std::abs(number) * UINT8_MAX;
    return static_cast<double>(std::ranges::max(sums)) <= largest_exact_sum;
  };
  const auto as_floats = [&](const Ints& numbers) { return Tensor::of(DType::float32, weight.extents(), numbers); };

  Ints whole = weight.integers(), high;
  for (const auto [k, number] : std::views::enumerate(whole)) number -= zeros[k / run % std::ssize(zeros)];
  if (keeps_sums_exact(whole)) return {as_floats(whole)};
  for (int64_t& number : whole) number -= 16 * high.emplace_back((number + 8) >> 4);
  if (keeps_sums_exact(high) && keeps_sums_exact(whole)) return {as_floats(high), as_floats(whole)};
  return {};
}

bool with_exact_sums(Lowering& op, bool convolves) {
  const Value weight = op.input(1), zero = op.optional_input(3);
  const int64_t axis = convolves ? 0 : weight.rank() - 1;
  const Dim terms = convolves ? product(drop(weight.shape(), 1)) : op.input(0).dim(-1);
  const bool is_stored = weight.is_weight() && weight.rank() > 1 && product(weight.extents()) > 0 &&
                         (!zero || (zero.is_weight() && zero.rank() <= 1));
  if (!is_stored && terms.bounds().high * UINT8_MAX * UINT8_MAX > largest_exact_sum) return false;
  const Values digits = is_stored ? mapped(digits_of(*weight.known(), zero ? zero.known()->integers() : Ints{0}, axis),
                                           [&](const Tensor& digit) { return Value::weight(weight.name(), digit); })
                                  : Values{centred(op, 1, 3, axis)};
  if (digits.empty()) return false;

  const Value x = centred(op, 0, 2, -2);
  Value sum;
  for (const Value& digit : digits) {
    const Value part = op.cast(weighed(op, {x, digit}), DType::int32);
    sum = sum ? op.add(op.mul(sum, 16.0), part) : part;
  }
  op.set_output(0, sum);
  return true;
}

}  // namespace

bool integer_layer(Lowering& op) {
  const std::string& name = op.node().op;
  const bool is_scaled = name == "QLinearConv" || name == "QLinearMatMul", convolves = name.contains("Conv");
  if ((!is_scaled && name != "ConvInteger" && name != "MatMulInteger") ||
      !std::ranges::all_of(op.node().reads(), &Value::has_shape))
    return false;
  if (is_scaled && (op.input(1).rank() > 1 || op.input(4).rank() > 1)) return false;
  if (is_scaled) between_pairs(op, convolves ? 0 : -1);
  if (!is_scaled && !with_exact_sums(op, convolves)) return false;
  for (const Attribute& attribute : op.node().attributes) op.ignore({attribute.name});
  return true;
}

bool scaled_integer_layer(Lowering& op) {
  const bool convolves = op.node().op == "QLinearConv";
  if ((!convolves && op.node().op != "QLinearMatMul") || product(op.input(1).shape()) != 1 || op.input(4).rank() > 1)
    return false;
  const auto scale = [&](int64_t k) {
    const Value given = op.cast(op.input(k), DType::float32);
    return product(given.shape()) == 1 ? op.reshape(given, {}) : given;
  };
  Value sums = op.emit(convolves ? "ConvInteger" : "MatMulInteger",
                       {op.input(0), op.input(3), op.input(2), op.input(5)}, op.node().attributes);
  if (op.optional_input(8)) sums = op.add(sums, op.per_channel(op.input(8), sums));
  Value factor = op.div(op.mul(scale(1), scale(4)), scale(6));
  if (convolves && factor.rank() == 1) factor = op.per_channel(factor, sums);
  op.set_output(0, op.emit("QuantizeLinear", {op.mul(op.cast(sums, DType::float32), factor), scalar(DType::float32, 1),
                                              op.reshape(op.input(7), {})}));
  for (const Attribute& attribute : op.node().attributes) op.ignore({attribute.name});
  return true;
}

}  // namespace nncv::decompose
