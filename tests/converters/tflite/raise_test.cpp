#include "converters/model_files.h"
#include "graph/walk.h"
#include "tests/support/shell.h"
#include "tests/support/stored_cases.h"

namespace nncv::test {
namespace {

/// A verified conversion.
Model as_tflite(const std::string& text, const std::string& flags = "") {
  const Shell shell;
  shell.model("a.onnx", text);
  const Outcome outcome = shell.type("nncv convert a.onnx b.tflite " + flags);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.status == 0 ? read_model(shell.path("b.tflite")) : Model();
}

std::string listing(const std::string& declaration, int64_t count, int64_t stride = 1) {
  return fmt::format("{} = {{{}}}", declaration,
                     fmt::join(mapped(iota(0, count), [&](int64_t k) { return (k * 7 % 11 - 5) * stride; }), ", "));
}

const std::string small_network = fmt::format(
    R"((float[1,2,6,6] x) => (y) <{}, {}, {}> {{
         a = Conv<pads = [1,1,1,1]>(x, w)  b = Relu(a)  c = Conv<pads = [1,1,1,1], strides = [2,2], group = 2>(b, d)
         e = Flatten(c)  y = MatMul(e, m) }})",
    listing("float[2,2,3,3] w", 36), listing("float[2,1,3,3] d", 18), listing("float[18,3] m", 54));

TEST(ToTflite, ANetworkHasNoInnerTransposeAndPadsOnlyWhereSameWouldNot) {
  const Graph graph = as_tflite(small_network).graph;
  EXPECT_EQ(ops_of(graph), "TRANSPOSE CONV_2D PAD DEPTHWISE_CONV_2D RESHAPE FULLY_CONNECTED");
  EXPECT_EQ(AttributeReader(graph.nodes.at(1).attributes).text("activation"), "RELU");
  EXPECT_EQ(mapped(concat(graph.inputs, graph.outputs), &Value::name), (Texts{"x", "y"}));
}

TEST(ToTflite, LayoutTurnsOnlyImagesThatHaveTheirChannelsFirst) {
  const Graph graph = as_tflite(small_network, "--layout nhwc").graph;
  EXPECT_THAT(ops_of(graph), Not(HasSubstr("TRANSPOSE")));
  EXPECT_EQ(graph.inputs.at(0).type().text(), "float32[1, 6, 6, 2]");

  const Shell shell;
  shell.model("a.onnx",
              "(float[1,4,4,2] x) => (y) { t = Transpose<perm = [0,3,1,2]>(x)  p = GlobalMaxPool(t)  y = Flatten(p) }");
  EXPECT_THAT(shell("nncv convert a.onnx b.tflite --layout nhwc"), HasSubstr("nothing to turn"));
}

std::string quantized_product(double step) {
  return fmt::format(R"((float[1,4] x) => (y) <float s = {{{}}}, uint8 z = {{120}}, float t = {{0.25}}, {}> {{
      q = QuantizeLinear(x, s, z)  a = DequantizeLinear(q, s, z)  v = DequantizeLinear(w, t)  p = MatMul(a, v)
      r = QuantizeLinear(p, s, z)  y = DequantizeLinear(r, s, z) }})",
                     step, listing("int8[4,3] w", 12, 3));
}

TEST(ToTflite, ALayerBetweenPairsBecomesAnIntegerOp) {
  const Graph graph = as_tflite(quantized_product(0.03)).graph;
  ASSERT_EQ(ops_of(graph), "QUANTIZE FULLY_CONNECTED DEQUANTIZE");
  EXPECT_EQ(mapped(graph.nodes[1].inputs, &Value::dtype), (std::vector{DType::int8, DType::int8, DType::int32}));
  EXPECT_EQ(AttributeReader(graph.nodes[1].attributes).integer("input0_zero"), -8);
}

TEST(ToTflite, ABoundBeforeAPairLeavesTheLayerInIntegers) {
  std::string text = quantized_product(0.03);
  text.replace(text.find("r = QuantizeLinear(p"), 20,
               "low = Constant<value_float = -3.0>()  c = Max(p, low)  r = QuantizeLinear(c");
  EXPECT_EQ(ops_of(as_tflite(text).graph), "QUANTIZE FULLY_CONNECTED MAXIMUM DEQUANTIZE");
}

TEST(ToTflite, UpsamplingAtAFreeSizeStaysOneOp) {
  const Model model = as_tflite(fmt::format(R"((float[1,2,H,4] x) => (y) <{}, float[4] s = {{1,1,2,2}}> {{
      a = MaxPool<kernel_shape = [3,3], strides = [2,2]>(x)  b = ConvTranspose<strides = [2,2]>(a, w)  y = Resize(b, , s) }})",
                                            listing("float[2,2,2,2] w", 16)),
                                "--layout nhwc");
  EXPECT_THAT(ops_of(model.graph) + " ",
              AllOf(HasSubstr("TRANSPOSE_CONV"), HasSubstr("RESIZE_NEAREST"), Not(HasSubstr("TRANSPOSE "))));
}

TEST(ToTflite, HalvesAreRoundedBeforeAKernelCanWhereStepsMakeThemCommon) {
  EXPECT_EQ(ops_of(as_tflite(quantized_product(0.125)).graph),
            "DIV ROUND MUL QUANTIZE DEQUANTIZE FULLY_CONNECTED DIV ROUND MUL QUANTIZE DEQUANTIZE");
}

TEST(ToTflite, ATensorThatLiteRTWouldOverwriteThroughAReshapeIsCopied) {
  const Model model = as_tflite(R"((float[2,3] x) => (y, z) <int64[2] s = {3,2}, float[2] k = {2,3}> {
      e = Exp(x)  a = Add(e, x)  r = Reshape(a, s)  m = Mul(r, k)  y = Neg(m)  z = Abs(a) })");
  EXPECT_EQ(ops_of(model.graph), "EXP ADD RESHAPE CONCATENATION MUL NEG ABS");
}

TEST(ToTflite, SizesAreInt32ButDataKeepsItsWidth) {
  const Model model = as_tflite(R"((int64[N,M] x) => (y, z) <int64[2] k = {2,1}, int64[2] j = {3,5}> {
      s = Shape(x)  t = Mul(s, k)  y = Div(t, j)  n = Cast<to = 6>(x)  w = Cast<to = 7>(n)  z = Mul(w, w) })");
  std::set<std::string> arithmetic;
  for (const Node& node : model.graph.nodes)
    if (node.op == "MUL" || node.op == "DIV") arithmetic.insert(fmt::format("{} {}", node.op, node.outputs[0].dtype()));
  EXPECT_EQ(arithmetic, (std::set<std::string>{"DIV int32", "MUL int32", "MUL int64"}));

  const Shell shell;
  shell.model("a.onnx", "(int64[2] x) => (y) <int64 k = {3}> { y = Div(x, k) }");
  EXPECT_THAT(shell("nncv convert a.onnx b.tflite"), HasSubstr("no Div for int64"));
}

TEST(ToTflite, Float16IsComputedInFloat32AndRoundedWhereTheModelCastsIt) {
  EXPECT_EQ(
      ops_of(as_tflite("(float[4] x) => (y) { h = Cast<to = 10>(x)  a = Exp(h)  b = Softmax(a)  y = Cast<to = 1>(b) }")
                 .graph),
      "CAST CAST EXP SOFTMAX CAST CAST");
}

TEST(ToTflite, ABoxRightAtTheThresholdOfOverlapIsKept) {
  const Shell shell;
  shell.model(
      "a.onnx",
      R"((float[1,2,3] s) => (y) <float[1,3,4] b = {0,0,1,2, 0,0,1,1, 0,0,1,1.5}, int64[1] n = {9}, float[1] t = {0.5}> {
      y = NonMaxSuppression(b, s, n, t) })");
  EXPECT_THAT(shell("nncv convert a.onnx b.tflite >log && nncv run b.tflite -i s=3,2,1,1,2,3 --json"),
              HasSubstr("[[0,0,0],[0,0,1],[0,1,2]]"));
}

TEST(ToTflite, ACheckForARuntimeNamesTheSourcesNodeAndItsFreeAxes) {
  const Shell shell;
  shell.model("a.onnx", "(float[N,M] x) => (y) { a = Relu(x)  [smooth] y = Gelu(a) }");
  const Outcome outcome = shell.type("nncv check a.onnx --target tflite-micro");
  EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr(R"(Gelu "smooth": TFLite Micro has no GELU)"),
                                               HasSubstr("has no free axis but the batch")));
  EXPECT_EQ(shell.type("nncv check a.onnx --target tflite-gpu --dim M=4").status, 0);
}

TEST(ToTflite, EachStoredOnnxCaseKeepsItsValuesOrIsRefused) {
  const Scratch scratch;
  const std::vector<StoredCase> cases = unpack_cases("onnx", scratch);
  size_t written = 0;
  for (StoredCase stored : cases) {
    const Path source = std::exchange(stored.model, stored.folder / "m.tflite");
    const Outcome outcome =
        nncv(concat({"convert", source, stored.model, "--no-verify"}, std::exchange(stored.args, {})));
    if (outcome.status == 3) continue;
    ASSERT_EQ(outcome.status, 0) << source << outcome.err;
    ++written;
    const auto result = replay(stored);
    EXPECT_TRUE(result) << source << result.error();
  }
  EXPECT_GT(written, cases.size() / 2);
}

}  // namespace
}  // namespace nncv::test
