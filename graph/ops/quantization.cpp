// Ops on numbers that stand for (number - zero point) * scale.
#include "graph/ops/families.h"
#include "graph/ops/matrix.h"
#include "graph/ops/window.h"

namespace nncv::ops {
namespace {

bool is_single(Inference& in, int64_t k) { return product(in.shape(k)) == 1; }

// A scale serves the whole tensor, an index along the axis, or a block of such indices.
void check_granularity(Inference& in) {
  same_shape(in);
  const int64_t block = in.integer("block_size");
  in.expect_at_least(block, 0, "the block size is {}");
  if (is_single(in, 1)) {
    if (in.input(2)) std::ignore = in.element(2);
    in.set_attribute({"axis", 1});
    in.set_attribute({"block_size", 0});
    return;
  }
  const int64_t axis = in.axis("axis", in.rank(0));
  const Dim& size = in.shape(0)[axis];
  in.expect_shape(1, block == 0 ? Shape{size} : replaced(in.shape(0), axis, ceil_div(size, block)), "the scale");
  in.expect_shape(2, in.shape(1), "the zero point");
}

void quantize(Inference& in) {
  DType dtype = dtype_numbered(in.integer("output_dtype"));
  if (in.input(2)) {
    if (dtype != DType::undefined && dtype != in.input(2).dtype())
      fail(code::type_mismatch, "output_dtype is {}, but the zero point is {}", dtype, in.input(2).dtype());
    dtype = in.input(2).dtype();
    in.set_attribute({"output_dtype", 0});
  }
  in.set_dtype(0, dtype == DType::undefined ? DType::uint8 : dtype);
  check_granularity(in);
}

void dequantize(Inference& in) {
  const DType dtype = dtype_numbered(in.integer("output_dtype"));
  if (dtype == in.input(1).dtype()) in.set_attribute({"output_dtype", 0});
  if (dtype != DType::undefined) in.set_dtype(0, dtype);
  check_granularity(in);
}

void quantize_dynamically(Inference& in) {
  same_shape(in);
  for (const int64_t k : {1, 2}) in.set_shape(k, Shape{});
}

// The first matrix may have a parameter for each row, and the second one for each column.
void check_matrix_parameters(Inference& in, int64_t matrix, const Ints& parameters) {
  const Shape& shape = in.shape(matrix);
  const int64_t rank = std::ssize(shape);
  for (const int64_t k : parameters) {
    if (!in.input(k) || is_single(in, k)) continue;
    in.expect_at_least(rank, 2, "an operand of rank {} takes a single scale and zero point");
    if (in.rank(k) == 1)
      in.expect_shape(k, {shape[rank - (matrix == 0 ? 2 : 1)]}, "a scale or zero point");
    else
      in.expect_broadcasts_to(k, replaced(shape, rank - (matrix == 0 ? 1 : 2), 1), "a scale or zero point");
  }
}

void multiply_integers(Inference& in) {
  in.set_shape(0, matmul_shape(in, in.shape(0), in.shape(1)));
  check_matrix_parameters(in, 0, {2});
  check_matrix_parameters(in, 1, {3});
}

void multiply_quantized(Inference& in) {
  in.set_shape(0, matmul_shape(in, in.shape(0), in.shape(3)));
  check_matrix_parameters(in, 0, {1, 2});
  check_matrix_parameters(in, 3, {4, 5});
  for (const int64_t k : {6, 7}) std::ignore = in.element(k);
}

void convolve_integers(Inference& in, int64_t weight, const Ints& single, const Ints& per_filter) {
  const Shape shape = convolution_shape(in, in.shape(weight));
  in.set_shape(0, shape);
  for (const int64_t k : single)
    if (in.input(k)) std::ignore = in.element(k);
  for (const int64_t k : per_filter)
    if (in.input(k) && !is_single(in, k)) in.expect_shape(k, {shape[1]}, "the weight's scale or zero point");
  in.expect_shape(8, {shape[1]}, "the bias");
}

}  // namespace

Ops quantization() {
  const Attributes linear = {{"axis", 1}, {"block_size", 0}, {"output_dtype", 0}};
  const Attributes sliding = window_attributes({{"group", 1}});
  return {
      {"QuantizeLinear", "number number2 number3? -> _", quantize, concat(linear, {{"precision", 0}, {"saturate", 1}}),
       Trait::rounds, mixes::nothing},
      {"DequantizeLinear", "number float number? -> float", dequantize, linear, Trait::none, mixes::nothing},
      {"DynamicQuantizeLinear", "float32 -> uint8 float32? uint8?", quantize_dynamically, {}, Trait::rounds},
      {"MatMulInteger",
       "integer integer2 integer? integer2? -> int32",
       multiply_integers,
       {},
       Trait::weighs,
       mixes::last_axis,
       product_multiply_adds},
      {"QLinearMatMul",
       "number float number number2 float number2 float number3 -> number3",
       multiply_quantized,
       {},
       Trait::weighs | Trait::rounds,
       mixes::last_axis,
       product_multiply_adds},
      {"ConvInteger", "integer integer2 integer? integer2? -> int32",
       [](Inference& in) { convolve_integers(in, 1, {2}, {3}); }, sliding, Trait::weighs, mixes::all_but_first,
       convolution_multiply_adds<1>},
      {"QLinearConv", "integer float integer integer2 float integer2 float integer3 int32? -> integer3",
       [](Inference& in) { convolve_integers(in, 3, {1, 2, 6, 7}, {4, 5}); }, sliding, Trait::weighs | Trait::rounds,
       mixes::all_but_first, convolution_multiply_adds<3>},
  };
}

}  // namespace nncv::ops
