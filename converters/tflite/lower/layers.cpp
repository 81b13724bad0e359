// Convolutions, pools and products. Images have their channels last, so each is turned to core's order and back.
#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

/// An option for each axis of a window, as in stride_h and stride_w.
Ints for_each_axis(const Lowering& op, std::string_view name, int64_t rank, int64_t absent) {
  return mapped(last(Texts{"d", "h", "w"}, rank - 2),
                [&](const std::string& axis) { return op.integer(fmt::format("{}_{}", name, axis), absent); });
}

Attributes sliding(const Lowering& op, int64_t rank) {
  return {{"auto_pad", op.text("padding") == "SAME" ? "SAME_UPPER" : "VALID"},
          {"strides", for_each_axis(op, "stride", rank, 0)}};
}

// It counts in steps of the layer's sums, whatever its own scale says.
Value layer_bias(Lowering& op, int64_t k, int64_t input, int64_t weight) {
  const auto of_input = input_quantization(op, input), of_weight = input_quantization(op, weight);
  Value bias = optional_real(op, k);
  if (!bias || !of_input || !of_weight || !is_integer(op.input(k).dtype())) return bias;
  const Reals steps = mapped(of_weight->scales, [&](double scale) { return scale * of_input->scales[0]; });
  return dequantized(op, op.input(k), Quantization{steps, Ints(steps.size(), 0)});
}

Value convolved_planes(Lowering& op, int64_t k, int64_t rank) {
  ranked(op, k, rank);
  Value x = real(op, k, to_planes(rank));
  if (!is_hybrid(op, k, 1)) return x;
  const Reals scales = input_quantization(op, 1).value_or(Quantization()).scales;
  return rounded_to_bytes(
      op, x, 1, op.node().op != "CONV_2D" || std::ranges::adjacent_find(scales, std::not_equal_to()) != scales.end());
}

/// `order` takes the filter to core's.
Rule convolution(const Ints& order) {
  return [=](Lowering& op) {
    const int64_t rank = std::ssize(order);
    const Value x = convolved_planes(op, 0, rank), weight = real(op, 1, order);
    op.ignore({"depth_multiplier"});
    const Attributes more = {{"dilations", for_each_axis(op, "dilation", rank, 0)},
                             {"group", floor_div(x.dim(1), max(weight.dim(1), 1)).value()}};
    give(op, op.emit("Conv", {x, weight, layer_bias(op, 2, 0, 1)}, concat(sliding(op, rank), more)), from_planes(rank));
  };
}

// The pads are those of the convolution that would go from the result to the input.
void convolve_back(Lowering& op, int64_t input, int64_t bias, const Ints& order, const Shape& sizes) {
  const int64_t rank = std::ssize(order);
  const Value x = convolved_planes(op, input, rank), weight = real(op, 1, order);
  const Ints strides = for_each_axis(op, "stride", rank, 0), dilations = for_each_axis(op, "dilation", rank, 1);
  if (std::ranges::min(strides) < 1) fail(code::bad_attribute, "the strides are {}", strides);
  Ints before, after, extra;
  for (int64_t axis = 0; axis < rank - 2; ++axis) {
    const Dim span = ((weight.dim(axis + 2) - 1) * dilations[axis]) + 1,
              full = ((x.dim(axis + 2) - 1) * strides[axis]) + span;
    const bool is_same = op.text("padding") == "SAME";
    const Dim size = sizes.empty() ? (is_same ? full - max(span - strides[axis], 0) : full) : sizes[axis + 1];
    const Dim total = is_same ? max(((ceil_div(size, strides[axis]) - 1) * strides[axis]) + span - size, 0) : 0;
    const int64_t cut = (full - size).value() - before.emplace_back(total.value() / 2);
    after.push_back(std::max<int64_t>(cut, 0));
    extra.push_back(std::max<int64_t>(-cut, 0));
  }
  const Attributes attributes = {
      {"dilations", dilations}, {"output_padding", extra}, {"pads", concat(before, after)}, {"strides", strides}};
  give(op, op.emit("ConvTranspose", {x, weight, layer_bias(op, bias, input, 1)}, attributes), from_planes(rank));
}

Rule transposed_convolution(const Ints& order) {
  return [=](Lowering& op) {
    const auto sizes = op.input(0).elements();
    if (!sizes || sizes->size() != order.size())
      fail(code::needs_shape, "the shape of the result must follow from those of the inputs");
    convolve_back(op, 2, 3, order, *sizes);
  };
}

// Its kernels pool the integers, so those count as the result's.
Rule pool(const std::function<Value(Emitter&, const Value&, const Attributes&)>& apply) {
  return [=](Lowering& op) {
    ignore_quantization(op);
    const Value x = dequantized(op, op.transpose(ranked(op, 0, 4), to_planes(4)), output_quantization(op));
    give(op, apply(op, x, concat(sliding(op, 4), {{"kernel_shape", for_each_axis(op, "filter", 4, 0)}})),
         from_planes(4));
  };
}

Value mean_in_window(Emitter& op, const Value& x, const Attributes& window) {
  return op.emit("AveragePool", {x}, window);
}

Value product_input(Lowering& op, const Value& x) {
  const bool is_asymmetric = op.flag("asymmetric_quantize_inputs", false);
  return is_hybrid(op, 0, 1) ? rounded_to_bytes(op, x, -1, is_asymmetric) : x;
}

Value fully_connected(Lowering& op) {
  const Dim depth = ranked(op, 1, 2).dim(1);
  const Value bias = layer_bias(op, 2, 0, 1);
  Value x = op.input(0);
  if (!op.flag("keep_num_dims", false) && (x.rank() != 2 || x.dim(1) != depth))
    x = op.emit("Reshape", {x, op.sizes({-1, depth})});
  x = product_input(op, dequantized(op, x, input_quantization(op, 0)));
  if (x.rank() == 2) return op.emit("Gemm", {x, real(op, 1), bias}, {{"transB", true}});
  const Value y = op.matmul(x, real(op, 1, {1, 0}));
  return bias ? op.add(y, bias) : y;
}

Value batch_product(Lowering& op) {
  const auto operand = [&](int64_t k, bool is_transposed) {
    const int64_t rank = op.input(k).rank();
    if (rank < 2) fail(code::shape_mismatch, "input {} has the shape {}, and is no matrix", k, op.input(k).shape());
    return real(op, k, is_transposed ? concat(iota(0, rank - 2), {rank - 1, rank - 2}) : Ints());
  };
  return op.matmul(product_input(op, operand(0, op.flag("adj_x", false))), operand(1, op.flag("adj_y", false)));
}

void normalize_locally(Lowering& op) {
  const int64_t size = (2 * op.integer("radius", 0)) + 1;
  const Attributes attributes = {{"size", size},
                                 {"alpha", op.real("alpha", 0) * static_cast<double>(size)},
                                 {"beta", op.real("beta", 0)},
                                 {"bias", op.real("bias", 0)}};
  give(op, op.emit("LRN", {real(op, 0, to_planes(4))}, attributes), from_planes(4));
}

Value unit_rows(Lowering& op) {
  const Value x = real(op, 0);
  return op.div(x, op.binary("Max", op.reduce("ReduceL2", x, {-1}, true), 1e-6));
}

Value softmax(Lowering& op) {
  const double beta = op.real("beta", 0);
  return op.emit("Softmax", {beta == 1 ? real(op, 0) : op.mul(real(op, 0), beta)});
}

}  // namespace

Rules layers() {
  return {
      {"AVERAGE_POOL_2D", pool(mean_in_window)},
      {"BATCH_MATMUL", computing(batch_product)},
      {"CONV_2D", convolution({0, 3, 1, 2})},
      {"CONV_3D", convolution({4, 3, 0, 1, 2})},
      {"CONV_3D_TRANSPOSE", transposed_convolution({4, 3, 0, 1, 2})},
      {"Convolution2DTransposeBias", [](Lowering& op) { convolve_back(op, 0, 2, {3, 0, 1, 2}, {}); }},
      {"DEPTHWISE_CONV_2D", convolution({3, 0, 1, 2})},
      {"FULLY_CONNECTED", computing(fully_connected)},
      {"L2_NORMALIZATION", computing(unit_rows)},
      {"L2_POOL_2D", pool([](Emitter& op, const Value& x, const Attributes& window) {
         return op.emit("Sqrt", {mean_in_window(op, op.mul(x, x), window)});
       })},
      {"LOCAL_RESPONSE_NORMALIZATION", normalize_locally},
      {"LOG_SOFTMAX", computing([](Lowering& op) { return op.emit("LogSoftmax", {real(op, 0)}); })},
      {"MAX_POOL_2D",
       pool([](Emitter& op, const Value& x, const Attributes& window) { return op.emit("MaxPool", {x}, window); })},
      {"SOFTMAX", computing(softmax)},
      {"TRANSPOSE_CONV", transposed_convolution({3, 0, 1, 2})},
  };
}

}  // namespace nncv::tflite
