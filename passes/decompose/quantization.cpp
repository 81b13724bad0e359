#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

// A target that lacks a type narrower than a byte can then still keep a weight in integers.
Value converted(Lowering& op, const Value& x, DType dtype) {
  const bool is_narrow = is_integer(x.dtype()) && bits_of(x.dtype()) < 8;
  return op.cast(is_narrow ? op.cast(x, DType::int8) : x, dtype);
}

/// The scale or the zero point, in a shape that broadcasts against the first input.
Value parameter(Lowering& op, int64_t k, DType dtype) {
  const Value x = op.input(0), given = converted(op, op.input(k), dtype);
  const int64_t axis = op.integer("axis"), block = op.integer("block_size");
  if (product(given.shape()) == 1) return op.reshape(given, {});
  if (block == 0) return op.aligned(given, axis, x.rank());
  return op.gather(given, op.div(op.range(x.dim(axis)), static_cast<double>(block)), axis);
}

Value dequantize(Lowering& op) {
  Value y = converted(op, op.input(0), DType::float32);
  if (op.optional_input(2)) y = op.sub(y, parameter(op, 2, DType::float32));
  return op.cast(op.mul(y, parameter(op, 1, DType::float32)), op.node().outputs[0].dtype());
}

bool quantize(Lowering& op) {
  const DType dtype = op.node().outputs[0].dtype();
  const DType precision = op.integer("precision") != 0 ? dtype_numbered(op.integer("precision")) : op.input(1).dtype();
  if (!is_integer(dtype) || !is_float(precision) || bits_of(precision) < 16) return false;
  const Value scaled = op.div(op.cast(op.input(0), precision), parameter(op, 1, precision));
  Value y = op.emit("Round", {op.cast(scaled, DType::float32)});
  if (op.optional_input(2)) y = op.add(y, parameter(op, 2, DType::float32));
  op.set_output(0, op.cast(op.clip(y, lowest_of(dtype), highest_of(dtype)), dtype));
  return true;
}

bool quantize_dynamically(Lowering& op) {
  const Value x = op.input(0);
  const auto extreme = [&](const std::string& kind) {
    return op.binary(kind, op.emit("Reduce" + kind, {x}, {{"keepdims", 0}}), 0.0);
  };
  const Value low = extreme("Min"), high = extreme("Max");
  const Value scale = op.where(op.binary("Equal", high, low), 1.0, op.div(op.sub(high, low), 255.0));
  const Value zero_point = op.emit("QuantizeLinear", {op.mul(low, -1.0), scale});
  op.set_outputs({op.emit("QuantizeLinear", {x, scale, zero_point}), scale, zero_point});
  return true;
}

}  // namespace

Decompositions quantization() {
  return {
      {"DequantizeLinear", always<dequantize>},
      {"DynamicQuantizeLinear", quantize_dynamically},
      {"QuantizeLinear", quantize},
  };
}

}  // namespace nncv::decompose
