#include "converters/model_files.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

// A constant in ONNX's text syntax, whose values all differ.
std::string weight(const std::string& name, const Ints& extents) {
  const Reals values = mapped(iota(0, product(extents)), [](int64_t k) { return 0.5 + (std::sin(k) / 3); });
  return fmt::format("{} = Constant<value = float{} {{{}}}>()\n", name, extents, fmt::join(values, ", "));
}

Outcome convert(const Scratch& scratch, const std::string& inputs, const std::string& body) {
  const std::string source = scratch.write("in.onnx", onnx_bytes(fmt::format("({}) => (y) {{ {} }}", inputs, body)));
  return nncv({"convert", source, scratch.path("out.nnp")});
}

// `convert` reads what it wrote and compares the values with the source's.
TEST(NnpRaising, OpsBecomeNnablasCoarseFunctions) {
  const std::string images = "float[N,2,4,4] x", steps = "float[3,2,2] x";
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"float[N,3,2] x", weight("w", {2, 4}) + weight("b", {4}) + "p = MatMul(x, w) y = Add(b, p)", "Affine"},
      {"float[N,2] x", weight("w", {3, 2}) + weight("b", {3}) + "y = Gemm<transB = 1>(x, w, b)", "Affine"},
      {"float[N,2,3] x, float[N,3,2] z", "y = MatMul(x, z)", "BatchMatmul"},
      {images, weight("w", {4, 1, 3, 3}) + "y = Conv<group = 2, pads = [1,1,1,1]>(x, w)", "DepthwiseConvolution"},
      {images, weight("w", {1, 2, 2, 2}) + "y = Conv<pads = [0,0,1,1]>(x, w)", "Pad Convolution"},
      {images, weight("w", {2, 1, 3, 3}) + "y = ConvTranspose<strides = [2,2], pads = [1,0,1,1]>(x, w)",
       "Deconvolution Slice"},
      {images, weight("c", {2}) + "y = BatchNormalization(x, c, c, c, c)", "BatchNormalization"},
      {images, weight("c", {4}) + "y = LayerNormalization(x, c)", "Mean Sub2 LayerNormalization"},
      {images, "y = MaxPool<kernel_shape = [3,3], strides = [2,2], ceil_mode = 1>(x)", "Pad MaxPooling"},
      {"float[N,2,6] x", "y = AveragePool<kernel_shape = [3], pads = [1,1]>(x)", "AveragePooling"},
      {images, "s = Constant<value_floats = [1.0, 1.0, 2.0, 3.0]>() y = Resize(x, , s)", "Unpooling"},
      {images, "s = Constant<value_floats = [1.0, 1.0, 2.0, 1.5]>() y = Resize<mode = \"linear\">(x, , s)",
       "Interpolate"},
      {"float[2,20] x",
       "s = Constant<value_ints = [2, 6]>() y = Resize<nearest_mode = \"round_prefer_ceil\">(x, , , s)", "Gather"},
      {images, "n = Shape<end = 1>(x) r = Constant<value_ints = [-1]>() s = Concat<axis = 0>(n, r) y = Reshape(x, s)",
       "Reshape"},
      {images, "i = Constant<value_int = -1>() y = Gather<axis = 1>(x, i)", "Slice Reshape"},
      {"float[2,3] x", "i = Constant<value = int64[2,1] {2, -3}>() y = GatherElements<axis = 1>(x, i)",
       "MulScalar Add2 Reshape Gather"},
      {"float[N,2,2] x", "y = Det(x)", "BatchDet Reshape"},
      {images, "k = Constant<value_float = 2.0>() d = Sub(k, x) y = Less(k, d)", "RSubScalar GreaterScalar"},
      {steps,
       weight("w", {2, 12, 2}) + weight("r", {2, 12, 3}) + weight("b", {2, 24}) +
           "y = LSTM<hidden_size = 3, direction = \"bidirectional\">(x, w, r, b)",
       "Constant Constant LSTM Reshape Transpose"},
      {steps,
       weight("w", {1, 6, 2}) + weight("b", {1, 12}) +
           "y = GRU<hidden_size = 2, linear_before_reset = 1, direction = \"reverse\">(x, w, w, b)",
       "Flip Constant GRU Flip Reshape Transpose"},
  };
  for (const auto& [inputs, body, functions] : cases) {
    const Scratch scratch;
    const Outcome outcome = convert(scratch, inputs, body);
    ASSERT_THAT(outcome.out, HasSubstr(": verified")) << functions << "\n" << outcome.err;
    const Model written = read_model(scratch.path("out.nnp"));
    EXPECT_EQ(ops_of(written.graph), functions);
    EXPECT_EQ(written.graph.inputs[0].dim(0).is_symbol(), inputs.contains('N'));
    EXPECT_EQ(findings(written), "");
  }
}

TEST(NnpRaising, IntegersTravelAsFloatsWithAWarning) {
  const Scratch scratch;
  const Outcome outcome =
      convert(scratch, "int16[N,2] x", "k = Constant<value_int = 2>() w = Cast<to = 7>(x) y = Div(w, k)");
  EXPECT_THAT(outcome.err, HasSubstr("travel as float32"));
  EXPECT_TRUE(
      is_close(run(read_model(scratch.path("out.nnp")), {floats({1, 2}, {-7, 7})})[0], floats({1, 2}, {-3, 3})));
}

TEST(NnpRaising, WhatNnpCannotHoldIsRefusedWithTheReason) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"float[N,3,H] x", "y = Relu(x)", "fix H with --shape"},
      {"double[N] x", "y = Neg(x)", "float64"},
      {"int64[N] x", "k = Constant<value_int = 16777217>() y = Less(x, k)", "not exact as float32"},
      {"int64[N] x", "y = Abs(x)", "can pass 2^24"},
      {"int16[N] x", "w = Cast<to = 7>(x) p = Mul(w, w) m = Mod(p, w) y = Cast<to = 1>(m)", "can pass 2^24"},
      {"float[N,3,2] x", "y = Flatten<axis = 2>(x)", "fix the batch with --batch N"},
      {"float[N] x", "y = NonZero(x)", "NonZero"},
  };
  for (const auto& [inputs, body, message] : cases) {
    const Scratch scratch;
    const Outcome outcome = convert(scratch, inputs, body);
    EXPECT_EQ(outcome.status, 3) << body;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(scratch.files(), Texts{"in.onnx"});
  }
}

}  // namespace
}  // namespace nncv::test
