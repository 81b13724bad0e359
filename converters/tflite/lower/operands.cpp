#include <cmath>

#include "converters/tflite/lower/families.h"
#include "graph/base/limits.h"

namespace nncv::tflite {
namespace {

Values coding_operands(const Quantization& how, DType dtype) {
  const Ints extents = how.scales.size() == 1 ? Ints{} : Ints{std::ssize(how.scales)};
  const bool has_zeros = bits_of(dtype) < 32 || !all_equal(how.zeros, 0);
  return {constant(Tensor::of(DType::float32, extents, how.scales)),
          has_zeros ? constant(Tensor::of(dtype, extents, how.zeros)) : Value()};
}

}  // namespace

Rule computing(Maker make) {
  return [make = std::move(make)](Lowering& op) { give(op, make(op)); };
}

Rule moving(Maker make) {
  return [make = std::move(make)](Lowering& op) {
    ignore_quantization(op);
    op.set_output(0, make(op));
  };
}

void ignore_quantization(const Lowering& op) {
  for (int64_t k = 0; k < std::ssize(op.node().inputs); ++k) input_quantization(op, k);
  for (int64_t k = 0; k < op.output_count(); ++k) output_quantization(op, k);
}

std::optional<Quantization> input_quantization(const Lowering& op, int64_t k) {
  return Quantization::of(op, Quantization::Side::input, k);
}
std::optional<Quantization> output_quantization(const Lowering& op, int64_t k) {
  return Quantization::of(op, Quantization::Side::output, k);
}

Value dequantized(Emitter& op, const Value& x, const std::optional<Quantization>& how) {
  if (!how) return x;
  // No runtime dequantizes the int64 biases of 16-bit layers.
  if (x.dtype() == DType::int64 && x.rank() == 1 && all_equal(how->zeros, 0))
    return op.mul(op.cast(x, DType::float32), coding_operands(*how, x.dtype())[0]);
  return op.emit("DequantizeLinear", concat({x}, coding_operands(*how, x.dtype())), {{"axis", how->axis}});
}

Value quantized(Emitter& op, const Value& x, const std::optional<Quantization>& how, DType dtype) {
  return how ? op.emit("QuantizeLinear", concat({x}, coding_operands(*how, dtype)),
                       {{"axis", how->axis}, {"output_dtype", dtype}})
             : x;
}

Value real(Lowering& op, int64_t k, const Ints& order) {
  auto how = input_quantization(op, k);
  if (how && !order.empty()) how->axis = std::ranges::find(order, how->axis) - order.begin();
  return dequantized(op, rearranged(op, op.input(k), order), how);
}

Value activated(Emitter& op, const Value& x, const std::string& activation) {
  if (activation == "RELU") return op.emit("Relu", {x});
  if (activation == "RELU6") return op.clip(x, 0, 6);
  if (activation == "RELU_N1_TO_1") return op.clip(x, -1, 1);
  if (activation == "TANH") return op.emit("Tanh", {x});
  if (activation != "NONE") fail(code::unsupported, "the activation {} is not supported", activation);
  return x;
}

void give(Lowering& op, const Value& y, const Ints& order) {
  // Outside the recurrent ops, LiteRT applies only those that are bounds.
  const std::string activation = op.text("activation", "NONE");
  auto how = output_quantization(op);
  if (how && !order.empty()) how->axis = order[normalize_axis(how->axis, std::ssize(order))];
  const Value result =
      quantized(op, activation.starts_with("RELU") ? activated(op, y, activation) : y, how, declared_dtype(op));
  op.set_output(0, order.empty() ? result : op.transpose(result, order));
}

Value rounded_to_bytes(Emitter& op, const Value& x, int64_t axis, bool is_asymmetric) {
  const Ints axes = iota(normalize_axis(axis, x.rank()), x.rank());
  const auto steps_in = [&](const Value& range, double count) {
    return op.where(op.binary("Greater", range, 0.0), op.div(range, count), 1.0);
  };
  if (!is_asymmetric) {
    const Value scale = steps_in(op.reduce("ReduceMax", op.emit("Abs", {x}), axes, true), INT8_MAX);
    return op.mul(op.emit("Round", {op.div(x, scale)}), scale);
  }
  const Value low = op.binary("Min", op.reduce("ReduceMin", x, axes, true), 0.0),
              high = op.binary("Max", op.reduce("ReduceMax", x, axes, true), 0.0);
  const Value scale = steps_in(op.sub(high, low), UINT8_MAX), least = op.emit("Round", {op.div(low, scale)});
  return op.mul(op.binary("Min", op.emit("Round", {op.div(x, scale)}), op.add(least, double{UINT8_MAX})), scale);
}

bool is_hybrid(const Lowering& op, int64_t input, int64_t weight) {
  return is_float(op.input(input).dtype()) && is_integer(op.input(weight).dtype());
}

Value ranked(const Lowering& op, int64_t k, int64_t rank) {
  Value x = op.input(k);
  if (x.rank() != rank)
    fail(code::shape_mismatch, "input {} has the shape {}, but must have {} axes", k, x.shape(), rank);
  return x;
}

const Tensor& known(const Lowering& op, int64_t k, std::optional<int64_t> count) {
  const Tensor* contents = op.input(k).known();
  if (contents == nullptr) fail(code::unsupported, "input {} must be a constant", k);
  if (contents->count() != count.value_or(contents->count()))
    fail(code::shape_mismatch, "input {} has {} elements, and not {}", k, contents->count(), count.value_or(0));
  return *contents;
}

Value index_list(Lowering& op, int64_t k) {
  const Value list = op.input(k);
  return list.known() != nullptr ? constant(list.known()->integers()) : op.flattened(op.cast(list, DType::int64));
}

Values entries_of(Emitter& op, const Value& list) {
  limits::expect_rank(list.dim(0).value() / 2, list.name());
  return mapped(iota(0, list.dim(0).value()), [&](int64_t k) {
    return list.known() != nullptr ? constant(Ints{list.known()->integers()[k]})
                                   : op.gather(list, constant(Ints{k}), 0);
  });
}

Value list_of(Emitter& op, const Values& entries) {
  if (!std::ranges::all_of(entries, [](const Value& entry) { return entry.known() != nullptr; }))
    return op.concat(entries, 0);
  return constant(mapped(entries, [](const Value& entry) { return entry.known()->integer(); }));
}

DType declared_dtype(const Lowering& op, int64_t k) {
  if (k >= op.output_count()) fail(code::wrong_arity, "it has {} outputs, but needs {}", op.output_count(), k + 1);
  return op.node().outputs[k].dtype();
}

}  // namespace nncv::tflite
