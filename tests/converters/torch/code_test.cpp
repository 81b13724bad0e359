// How the code reads. tests/torch/ and the shared cases run it.
#include "converters/lower.h"
#include "converters/torch/code/expression.h"
#include "converters/torch/code/identifiers.h"
#include "converters/torch/raise/raise.h"
#include "graph/walk.h"
#include "tests/support/shell.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

/// Inputs whose names hold "weight" or "bias" become weights.
Model as_python(const std::string& text) {
  const Model source = onnx_model(text, 21);
  Graph graph = lower_whole(source);
  ValueMap<Value> weights;
  for (const Value& input : graph.inputs)
    if (input.name().contains("weight") || input.name().contains("bias"))
      weights[input] = Value::weight(
          input.name(), Tensor::of(DType::float32, input.extents(),
                                   iota(std::ssize(weights), std::ssize(weights) + product(input.extents()))));
  substitute(graph, weights);
  return torch::raise(graph, source, {});
}

std::string code_of(const std::string& text) { return as_python(text).remainder; }

TEST(TorchExpressions, GetTheParenthesesThatTheyNeedAndNoOthers) {
  EXPECT_EQ(torch::fill("{} * {}", {"a + b", "c * d"}), "(a + b) * (c * d)");
  EXPECT_EQ(torch::fill("{} - {}", {"a * b", "c - d"}), "a * b - (c - d)");
  EXPECT_EQ(torch::fill("{} ** {}", {"-a", "f(b + c)"}), "(-a) ** f(b + c)");
  EXPECT_EQ(torch::fill("{} & {}", {"a < b", "~c"}), "(a < b) & ~c");
  EXPECT_EQ(torch::fill("{} == {}", {"a < b", "c"}), "(a < b) == c");
  EXPECT_EQ(torch::method("a @ b", "relu"), "(a @ b).relu()");
}

TEST(TorchNames, MeanNothingToPython) {
  EXPECT_EQ(torch::identifier({"LayerNorm", "2"}), "layer_norm_2");
  EXPECT_EQ(torch::identifier({"3d\"); exit(#"}), "d_exit");
  for (const char* taken : {"class", "forward", "training", "torch", "top_k"})
    EXPECT_EQ(torch::identifier({taken}), taken + std::string("_"));
  EXPECT_EQ(torch::identifier({"输入"}), "");
}

TEST(TorchCode, MakesOneClassOfBlocksThatOnlyTheirStructureShows) {
  std::string inputs, nodes;
  for (const int k : {0, 1, 2, 3}) {
    inputs += fmt::format(", float[{1},4,3,3] weight{0}a, float[4,{1},1,1] weight{0}b", k, k < 3 ? 8 : 16);
    nodes += fmt::format(
        "a{0} = Conv<pads = [1,1,1,1]>(x{0}, weight{0}a) b{0} = Relu(a{0}) c{0} = Conv(b{0}, weight{0}b) d{0} = "
        "Add(c{0}, x{0}) x{1} = Relu(d{0}) ",
        k, k + 1);
  }
  const Model model = as_python(fmt::format("(float[N,4,H,W] x0{}) => (x4) {{ {} }}", inputs, nodes));
  EXPECT_THAT(model.remainder,
              AllOf(HasSubstr("self.conv1 = nn.Conv2d(4, channels, 3, padding=1, bias=False)"),
                    HasSubstr("*(ResidualBlock(8) for _ in range(3)),\n            ResidualBlock(16),"),
                    HasSubstr("for block in self.blocks:\n            x = block(x)")));
  EXPECT_EQ(model.graph.weights.back().name(), "blocks.3.conv2.weight");
}

TEST(TorchCode, NamesLayersAfterTheirWeightsAndKeepsTiedOnesTied) {
  EXPECT_THAT(
      code_of(R"((int64[N,S] ids, float[500,4] "words.weight", float[4,4] "mix.weight", float[4] "mix.bias") => (y) {
      a = Gather("words.weight", ids) b = MatMul(a, "mix.weight") c = Add("mix.bias", b) t = Transpose("words.weight") y = MatMul(c, t) })"),
      AllOf(HasSubstr("nn.Embedding(500, 4)"), HasSubstr("self.mix = nn.Linear(4, 4)"),
            testing::ContainsRegex(R"(self.words2 = self.words1.weight)")));
}

TEST(TorchCode, KeepsStatisticsApartFromConvolutions) {
  const Model model = as_python(
      R"((float[N,2,H] x, float[3,2,1] weight0, float[3] weight1, float[3] weight4, float[3] weight2, float[3] weight3) => (y) {
      a = Conv(x, weight0) y = BatchNormalization(a, weight1, weight4, weight2, weight3) })");
  EXPECT_EQ(mapped(model.graph.weights, &Value::name),
            (Texts{"conv.weight", "bn.weight", "bn.bias", "bn.running_mean", "bn.running_var"}));
}

TEST(TorchCode, ComputesSizesInPythonAndCommentsOnShapes) {
  EXPECT_THAT(code_of(R"((float[N,T] x) => (y, z) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}> {
      s = Shape<start = 1>(x) half = Div(s, two) y = Slice(x, zero, half, one) z = Neg(y) })"),
              HasSubstr("y = x[:, :x.shape[1] // 2]  # [N, "));
}

TEST(TorchCode, GivesEachTableItsOwnBuffer) {
  const Model model = as_python(R"((int64[N] x) => (y, z) {
      y = ai.onnx.ml.LabelEncoder<keys_int64s = [1, 2], values_floats = [1.0, 2.0]>(x)
      z = ai.onnx.ml.LabelEncoder<keys_int64s = [1, 2], values_floats = [3.0, 4.0]>(x) })");
  EXPECT_EQ(mapped(model.graph.weights, [](const Value& table) { return table.known()->reals(); }),
            (std::vector<Reals>{{1, 2}, {3, 4}}));
}

TEST(TorchCode, IsNotWrittenUnverifiedUnasked) {
  const Shell shell;
  shell.model("m.onnx", "(float[2] x) => (y) { y = Relu(x) }");
  EXPECT_THAT(shell("nncv convert m.onnx m.py --judge /bin/false"),
              AllOf(HasSubstr("cannot import torch"), HasSubstr("exit 2")));
  EXPECT_EQ(shell.files(), Texts{"m.onnx"});
  EXPECT_THAT(shell("nncv convert m.onnx m.py --no-verify; nncv info m.py"), HasSubstr("source code that nncv wrote"));
  shell.model("text.onnx", "(string[2] x) => (y) { y = StringConcat(x, x) }");
  EXPECT_THAT(shell.type("nncv check text.onnx --target py").out,
              HasSubstr("PyTorch code cannot hold it: the op StringConcat"));
}

}  // namespace
}  // namespace nncv::test
