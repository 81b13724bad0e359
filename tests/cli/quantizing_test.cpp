// A smaller model is as close as was asked for, and the report is true.
#include <random>

#include "converters/format.h"
#include "converters/lower.h"
#include "converters/model_files.h"
#include "runner/session.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

using testing::ContainsRegex;

Reals normal_numbers(int64_t count, double spread, int seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal(0, spread);
  return mapped(iota(0, count), [&](int64_t) { return normal(engine); });
}

std::string drawn_weight(const std::string& name, const Ints& extents, double spread) {
  return fmt::format("float[{}] {} = {{{:.5f}}}", fmt::join(extents, ","), name,
                     fmt::join(normal_numbers(product(extents), spread, name[0]), ","));
}

class Quantizing : public testing::Test {
 protected:
  /// The body has the matrices u, v and w.
  void dense_model(const std::string& body, const std::string& outputs = "y") {
    const auto weights =
        mapped(Texts{"u", "v", "w"}, [](const std::string& name) { return drawn_weight(name, {64, 64}, 0.125); });
    shell.model("a.onnx",
                fmt::format("(float[N,64] x) => ({}) <{}> {{ {} }}", outputs, fmt::join(weights, ", "), body));
    write_samples(64);
  }

  void convolutional_model() {
    shell.model("a.onnx", fmt::format(R"((float[N,4,6,6] x) => (y) <{}, {}, {}, {}> {{
        a = Conv<pads = [1, 1, 1, 1]>(x, u, t)  b = Relu(a)  c = Conv<pads = [1, 1, 1, 1]>(b, v)  d = Add(b, c)  e = Relu(d)
        f = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(e)  g = Flatten(f)  y = MatMul(g, w) }})",
                                      drawn_weight("u", {16, 4, 3, 3}, 0.2), drawn_weight("t", {16}, 0.2),
                                      drawn_weight("v", {16, 16, 3, 3}, 0.1), drawn_weight("w", {144, 10}, 0.1)));
    write_samples(144);
  }

  void write_samples(int64_t width) {
    std::string rows;
    for (int row = 0; row < 400; ++row)
      rows += fmt::format("{:.4f}\n", fmt::join(normal_numbers(width, 1, 1000 + row), ","));
    shell.write("samples.csv", rows);
  }

  [[nodiscard]] std::string quantized(const std::string& flags) const {
    return shell("nncv convert a.onnx b.onnx --quantize " + flags);
  }

  /// Of the first output, on other inputs than nncv has seen, and with no kernel that it has measured on.
  [[nodiscard]] double true_snr(const Ints& extents = {16, 64}, const std::string& result = "b.onnx") const {
    const Tensor x = floats(extents, normal_numbers(product(extents), 1, 7));
    const auto output_of = [&](const std::string& name) {
      return Session(lower(read_model(shell.path(name))).graph, {.device = DeviceKind::reference})
          .run({x})[0]
          .tensor()
          .reals();
    };
    double signal = 0, noise = 0;
    const Reals expected = output_of("a.onnx"), got = output_of(result);
    for (const auto [one, other] : std::views::zip(expected, got)) {
      signal += one * one;
      noise += (one - other) * (one - other);
    }
    return 10 * std::log10(signal / noise);
  }

  [[nodiscard]] double share_of_size() const {
    return static_cast<double>(file_size(Path(shell.path("b.onnx")))) /
           static_cast<double>(file_size(Path(shell.path("a.onnx"))));
  }

  Shell shell;
};

const std::string three_layers = "a = MatMul(x, u)  b = Relu(a)  c = MatMul(b, v)  y = MatMul(c, w)";

TEST_F(Quantizing, EachKindIsSmallerAndReportsItsTrueLoss) {
  dense_model(three_layers);
  for (const auto& [kind, size, snr] :
       {std::tuple("fp16", 0.53, 55), {"int8", 0.34, 29}, {"int8-dynamic", 0.34, 29}, {"int4", 0.2, 15}}) {
    const std::string report = quantized(fmt::format("{} -i samples.csv", kind));
    ASSERT_THAT(report, AllOf(HasSubstr("lossy"), HasSubstr("top-1 agreement"), Not(HasSubstr("left in")),
                              Not(HasSubstr("exact"))));
    EXPECT_LT(share_of_size(), size) << kind;
    EXPECT_GT(true_snr(), snr) << kind;
    EXPECT_NEAR(std::stod(report.substr(report.find("SNR ") + 4)), true_snr(), 3) << kind;
  }
}

TEST_F(Quantizing, LeavesWhatOverflowsInFloat16) {
  dense_model(
      "k = Constant<value = float {6e4}>()  a = MatMul(x, u)  b = Exp(a)  [huge] c = Mul(b, k)  d = Sqrt(c)  y = "
      "MatMul(d, v)");
  EXPECT_THAT(quantized("fp16"), ContainsRegex("Mul \"huge\": its values reach .*, and float16 overflows"));
  EXPECT_GT(true_snr(), 50);
}

TEST_F(Quantizing, LeavesTheCostliestLayerAndNamesIt) {
  // One large feature takes all levels of the second product's input.
  const std::string spike = fmt::format("s = Constant<value = float[64] {{900, {}}}>()", fmt::join(Ints(63, 0), ","));
  dense_model(
      spike +
      "[first] a = MatMul(x, u)  t = Tanh(a)  b = Add(t, s)  [second] c = MatMul(b, v)  z = MatMul(s, v)  d = Sub(c, z)"
      "e = Tanh(d)  [third] y = MatMul(e, w)");
  EXPECT_THAT(quantized("int8 -i samples.csv --min-snr 28"),
              AllOf(HasSubstr("1 of 3 layers"), ContainsRegex("\"second\": alone it brings the SNR down")));
  EXPECT_GT(true_snr(), 27);
}

TEST_F(Quantizing, WritesNothingIfNoLayerKeepsTheAccuracy) {
  dense_model(three_layers);
  EXPECT_EQ(shell.type("nncv convert a.onnx b.onnx --quantize int4 --min-snr 60").status, 4);
  EXPECT_EQ(shell.files(), (Texts{"a.onnx", "samples.csv"}));
}

TEST_F(Quantizing, JudgesAClassByItsScores) {
  dense_model(three_layers + "  label = ArgMax<axis = 1>(y)", "label");
  EXPECT_THAT(quantized("int8 -i samples.csv"),
              AllOf(ContainsRegex("y: SNR 3"), HasSubstr("measured on 100 others\n")));
}

TEST_F(Quantizing, MeasuresAnOutputWhoseShapeDependsOnlyOnTheInputs) {
  dense_model(
      "zero = Constant<value = int64 {0}>()  one = Constant<value = int64 {1}>()  first = Gather<axis = 1>(x, zero)"
      "kept = Cast<to = 9>(first)  rows = Compress<axis = 0>(x, kept)  y = MatMul(rows, u)");
  EXPECT_THAT(quantized("int4 -i samples.csv"), ContainsRegex("y: SNR 2"));
}

TEST_F(Quantizing, KeepsConvolutionsInBytesThatCannotSaturate) {
  convolutional_model();
  ASSERT_THAT(quantized("int8 -i samples.csv"), HasSubstr("lossy"));
  EXPECT_GT(true_snr({8, 4, 6, 6}), 28);
  EXPECT_THAT(shell("nncv bench b.onnx --runs 2 --profile"),
              AllOf(HasSubstr("integer product"), Not(ContainsRegex("  (product|reference|winograd)"))));

  int64_t weights = 0;
  for (const Node& node : read_model(shell.path("b.onnx")).graph.nodes) {
    if (node.op != "DequantizeLinear" || !node.inputs[0].is_weight() || node.inputs[0].rank() < 2) continue;
    const Tensor& stored = *node.inputs[0].known();
    const Ints levels = stored.transposed(stored.rank() == 4 ? Ints{0, 2, 3, 1} : Ints{1, 0}).integers();
    for (size_t k = 0; k < levels.size(); k += 2) ASSERT_LE(std::abs(levels[k] + levels[k + 1]), 128);
    ++weights;
  }
  EXPECT_EQ(weights, 3);
}

TEST_F(Quantizing, WritesBytesForPaddle) {
  convolutional_model();
  ASSERT_THAT(shell("nncv convert a.onnx b.pdmodel --quantize int8 -i samples.csv"), HasSubstr("lossy"));
  EXPECT_GT(true_snr({8, 4, 6, 6}, "b.pdmodel"), 24);
  EXPECT_LT(2 * file_size(Path(shell.path("b.pdiparams"))), file_size(Path(shell.path("a.onnx"))));
}

TEST_F(Quantizing, RefusesWhatCannotBeMeant) {
  dense_model(three_layers);
  EXPECT_THAT(quantized("int8"), HasSubstr("int8 is calibrated on real data"));
  EXPECT_THAT(quantized("int4 --opset 17"), HasSubstr("int4 needs opset 21"));
  EXPECT_THAT(shell("nncv convert a.onnx b.nnp --quantize fp16"), HasSubstr(".nnp cannot hold a model in fp16"));
  EXPECT_THAT(shell("nncv convert a.onnx b.onnx --min-snr 3"), HasSubstr("--min-snr needs --quantize"));
  shell.model("a.onnx", "(float[N,64] x) => (y) { y = Relu(x) }");
  EXPECT_THAT(quantized("int4"), HasSubstr("no float32 layer that can be int4"));
}

}  // namespace
}  // namespace nncv::test
