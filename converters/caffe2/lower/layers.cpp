// Products, normalizations, and what works on each channel.
#include "converters/caffe2/lower/families.h"

namespace nncv::caffe2 {
namespace {

// FC keeps its weight as [outputs, inputs], and FCTransposed the other way round.
Value fully_connected(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = op.axis("axis", x, 1);
  const bool has_outputs_first = op.node().op == "FC";
  const Value rows = as_matrix(op, x, axis);
  const bool is_missing = !op.input(1).has_shape();
  const Value w = weight(op, 1, inserted(Shape{rows.dim(1)}, has_outputs_first ? 0 : 1, Dim::unknown()));
  op.ignore({"axis_w"});
  const Value matrix = is_missing ? w : as_matrix(op, w, op.axis("axis_w", w, 1));
  const Dim& outputs = matrix.dim(has_outputs_first ? 0 : 1);
  const Value bias = op.reshape(weight(op, 2, {outputs}), {outputs});
  const Value y = op.emit("Gemm", {rows, matrix, bias}, {{"transB", has_outputs_first}});
  return op.reshape(y, concat(first(x.shape(), axis), {y.dim(1)}));
}

Value multiply_matrices(Lowering& op) {
  const Value a = op.input(0), b = op.input(1);
  return op.emit("Gemm", {as_matrix(op, a, op.axis("axis_a", a, 1)), as_matrix(op, b, op.axis("axis_b", b, 1))},
                 {{"transA", op.flag("trans_a", false)}, {"transB", op.flag("trans_b", false)}});
}

Value multiply_batches(Lowering& op) {
  const auto operand = [&](int64_t k, std::string_view transposes) {
    const Value x = op.input(k);
    return op.flag(transposes, false) && x.rank() > 1 ? op.move_axis(x, -1, -2) : x;
  };
  const Value a = operand(0, "trans_a"), b = operand(1, "trans_b");
  if (!op.flag("broadcast", false) && a.rank() != b.rank())
    fail(code::shape_mismatch, "{} and {} differ in rank, which needs broadcast=1", a.shape(), b.shape());
  const Value y = op.matmul(a, b);
  return y.rank() == 0 ? op.reshape(y, {1}) : y;
}

Value dot_product(Lowering& op) {
  const Value products = op.mul(op.input(0), op.input(1));
  return op.reduce("ReduceSum", products, iota(1, products.rank()), false);
}

// All axes from `axis` on count as one.
Value softmax(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = op.axis("axis", x, 1);
  if (product(drop(x.shape(), axis + 1)) == 1) return op.emit("Softmax", {x}, {{"axis", axis}});
  return op.reshape(op.emit("Softmax", {as_matrix(op, x, axis)}), x.shape());
}

Attribute epsilon(const Lowering& op) { return {"epsilon", op.real("epsilon", 1e-5F)}; }

/// A core normalization of the first input, with this many more that have a value for each channel.
Value normalize_channels(Lowering& op, std::string_view name, int64_t parameters, const Attributes& attributes) {
  Values inputs = {to_channels_first(op, op.input(0))};
  for (int64_t k = 1; k <= parameters; ++k) inputs.push_back(weight(op, k, {inputs[0].dim(1)}));
  return to_own_order(op, op.emit(name, inputs, attributes));
}

Value batch_norm(Lowering& op) {
  op.ignore({"momentum", "spatial"});
  return normalize_channels(op, "BatchNormalization", 4, {epsilon(op), {"training_mode", !op.flag("is_test", false)}});
}

Value instance_norm(Lowering& op) { return normalize_channels(op, "InstanceNormalization", 2, {epsilon(op)}); }

Value group_norm(Lowering& op) {
  return normalize_channels(op, "GroupNormalization", 2, {epsilon(op), {"num_groups", op.integer("group", 32)}});
}

Value local_response(Lowering& op) {
  const int64_t size = op.integer("size");
  if (size % 2 == 0) fail(code::bad_attribute, "the size is {}, but must be odd", size);
  return normalize_channels(
      op, "LRN", 0,
      {{"size", size}, {"alpha", op.real("alpha", 0)}, {"beta", op.real("beta", 0)}, {"bias", op.real("bias", 1)}});
}

Value layer_norm(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = op.axis("axis", x, 1);
  const Shape shape = drop(x.shape(), axis);
  const bool is_affine = op.flag("elementwise_affine", false);
  const Value scale = is_affine ? op.reshape(weight(op, 1, shape), shape) : op.full(shape, x.dtype(), 1);
  const Value bias = is_affine ? op.reshape(weight(op, 2, shape), shape) : Value();
  return op.emit("LayerNormalization", {x, scale, bias}, {epsilon(op), {"axis", axis}});
}

Value unit_length(Lowering& op) {
  const Value x = op.input(0);
  return op.div(x, op.binary("Max", op.reduce("ReduceL2", x, {op.axis("axis", x, -1)}, true), 1e-12));
}

Value per_channel(Lowering& op, int64_t k) {
  const Value x = op.input(0);
  const int64_t axis = channel_axis(op, x);
  const Value values = weight(op, k, {x.dim(axis)});
  return op.aligned(op.reshape(values, {product(values.shape())}), axis, x.rank());
}

Value affine_channel(Lowering& op) {
  op.ignore({"is_learnable"});
  return op.add(op.mul(op.input(0), per_channel(op, 1)), per_channel(op, 2));
}

Value prelu(Lowering& op) { return op.emit("PRelu", {op.input(0), per_channel(op, 1)}); }

Value elementwise_linear(Lowering& op) {
  const Value x = op.input(0);
  const Shape shape = drop(x.shape(), op.axis("axis", x, 1));
  const auto parameter = [&](int64_t k) { return op.reshape(weight(op, k, {product(shape)}), shape); };
  return op.add(op.mul(x, parameter(1)), parameter(2));
}

Value mean_colour(Lowering& op) { return op.reshape(weight(op, 1, {3}), {3, 1, 1}); }

// From BGRA pixels to three planes, less their means and with some noise.
Value prepare_for_style(Lowering& op) {
  op.ignore({"noise_size"});
  const Value pixels = op.input(0);
  if (pixels.rank() != 4 || equal(pixels.dim(3), 4) == Truth::no)
    fail(code::shape_mismatch, "the image is {}, but must be [N, H, W, 4]", pixels.shape());
  const Value colours = op.move_axis(op.slice(pixels, 3, 0, 3), 3, 1);
  const Value y = op.sub(op.cast(colours, DType::float32), mean_colour(op));
  const double noise = op.real("noise_std", 10);
  return noise == 0 ? y : op.add(y, op.emit("RandomNormalLike", {y}, {{"scale", noise}}));
}

Value finish_style(Lowering& op) {
  const Value colours = op.clip(op.add(op.input(0), mean_colour(op)), 0, 255);
  const Value opaque = op.full(replaced(colours.shape(), 1, 1), DType::float32, 255);
  return op.cast(op.move_axis(op.concat({colours, opaque}, 1), 1, 3), DType::uint8);
}

}  // namespace

Rules layers() {
  return {
      {"AffineChannel", result(3, affine_channel)},
      {"BatchMatMul", result(2, multiply_batches)},
      {"BRGNCHWCToPackedInt8BGRAStylizerDeprocess", result(2, finish_style)},
      {"DotProduct", result(2, dot_product)},
      {"ElementwiseLinear", result(3, elementwise_linear)},
      {"FC", result(3, fully_connected)},
      {"FCTransposed", result(3, fully_connected)},
      {"GroupNorm", result(3, group_norm)},
      {"InstanceNorm", result(3, instance_norm)},
      {"LayerNorm", result(3, layer_norm)},
      {"LRN", result(1, local_response)},
      {"MatMul", result(2, multiply_matrices)},
      {"Normalize", result(1, unit_length)},
      {"PackedInt8BGRANHWCToNCHWCStylizerPreprocess", result(2, prepare_for_style)},
      {"PRelu", result(2, prelu)},
      {"Softmax", result(1, softmax)},
      {"SpatialBN", result(5, batch_norm)},
  };
}

}  // namespace nncv::caffe2
