#include "passes/simplify/simplify.h"

#include <random>

#include "runner/session.h"
#include "tests/support/core_text.h"

namespace nncv::test {
namespace {

Graph simplified(const std::string& text) { return simplify(text_graph(text)); }

/// A graph, and the ops that are left of it where the target has them all.
using Row = std::pair<std::string, std::string>;

Data results_of(const Graph& graph) {
  std::mt19937 engine;  // NOLINT(bugprone-random-generator-seed): both graphs must get the same inputs.
  const Data inputs = mapped(graph.inputs, [&](const Value& input) -> Datum {
    const Ints extents = mapped(input.shape(), [](const Dim& size) { return size.is_constant() ? size.value() : 3; });
    Reals values(product(extents));
    for (double& value : values) value = std::uniform_real_distribution(-2.0, 2.0)(engine);
    return Tensor::of(input.dtype(), extents, values);
  });
  return Session(graph, {.device = DeviceKind::reference}).run(inputs);
}

void expect_left(const std::vector<Row>& rows) {
  for (const auto& [text, ops] : rows) {
    const Graph source = text_graph(text), simple = simplify(source, [](std::string_view) { return true; });
    EXPECT_EQ(ops_of(simple), ops) << text;
    for (const auto& [got, expected] : std::views::zip(results_of(simple), results_of(source)))
      EXPECT_TRUE(is_close(got, expected)) << text;
  }
}

TEST(Simplify, TurnsShapeArithmeticIntoAConstantAndKeepsTheBatchFree) {
  const Graph graph = simplified(R"((x: float32[N, 4, 2]) {
    shape = Shape(x)
    batch = Gather(shape, [0])
    target = Concat(batch, [-1], axis=0)
    y = Reshape(x, target)
    return y
  })");
  EXPECT_EQ(ops_of(graph), "Reshape");
  EXPECT_EQ(graph.nodes[0].inputs[1].known()->integers(), (Ints{0, 8}));
  EXPECT_EQ(graph.outputs[0].type().text(), "float32[N, 8]");
}

TEST(Simplify, DropsWhatDoesNothingAndFoldsWeights) {
  const Graph graph = simplified(R"((x: float32[N, 2]) {
    a = Identity(x)
    b = Cast(a, to=float32)
    c = Transpose(b, perm=[0, 1])
    unused = Relu(c)
    column = Transpose(float32[1, 2]{1, 2})
    y = MatMul(c, column)
    return y
  })");
  EXPECT_EQ(ops_of(graph), "MatMul");
  EXPECT_EQ(*graph.nodes[0].inputs[1].known(), floats({2, 1}, {1, 2}));
}

TEST(Simplify, KeepsWhatOnlyLooksIdle) {
  EXPECT_EQ(ops_of(simplified("(x: float32[2, 2]) { y = Transpose(x) return y }")), "Transpose");
  EXPECT_EQ(ops_of(simplified("(x: float32[3]) { y = Slice(x, [-1], [-9], [-1], [-1]) return y }")), "Slice");
}

TEST(Simplify, NeitherGrowsWeightsNorUndoesQuantization) {
  EXPECT_EQ(ops_of(simplified("(x: float32[1]) { zeros = ConstantOfShape([2000]) y = Add(x, zeros) return y }")),
            "ConstantOfShape Add");
  EXPECT_EQ(ops_of(simplified("(x: float32[2]) { w = DequantizeLinear(int8[2]{1, 2}, 0.5) y = Mul(x, w) return y }")),
            "DequantizeLinear Mul");
}

}  // namespace
TEST(Simplify, MergesNeighboursAndTwins) {
  expect_left({
      {"(x: float32[N, 2]) { a = Exp(x) b = Exp(x) y = Sub(a, b) return y }", "Exp Sub"},
      {"(x: float32[N, 2]) { a = Elu(x) b = Elu(x, alpha=2.0) y = Sub(a, b) return y }", "Elu Elu Sub"},
      {"(x: float32[2]) { a = Cast(x, to=float64) y = Cast(a, to=int32) return y }", "Cast"},
      {"(x: float32[2]) { a = Cast(x, to=int32) y = Cast(a, to=float32) return y }", "Cast Cast"},
      {"(x: float32[4, 4]) { a = Slice(x, [1], [3], [0]) y = Slice(a, [2], [4], [1]) return y }", "Slice"},
      {"(x: float32[N, 2]) { a = Unsqueeze(x, [1]) b = Unsqueeze(a, [0]) y = Squeeze(b, [2]) return y }", "Unsqueeze"},
      {"(x: float32[1, 1, 4], w: float32[1, 1, 2]) { a = Pad(x, [0, 0, 1, 0, 0, 2]) y = Conv(a, w) return y }", "Conv"},
      {"(x: float32[1, 1, 4], w: float32[1, 1, 2]) { a = Pad(x, [0, 0, 1, 0, 0, 2], 1.0) y = Conv(a, w) return y }",
       "Pad Conv"},
      {R"((x: float32[2, 3, 1, 2]) { a = Squeeze(x, [2]) b = MatMul(a, float32[2, 2]{1, 2, 3, 4})
          c = Add(b, float32[2]{5, 6}) y = Reshape(c, [2, 6]) return y })",
       "Reshape Gemm Reshape"},
  });
}

TEST(Simplify, LeavesOutFirstStatesOnlyIfTheyAreZeros) {
  const auto with_state = [](int filler) {
    return fmt::format(R"((x: float32[2, N, 1], w: float32[1, 1, 1], r: float32[1, 1, 1]) {{
      shape = Shape(x, start=1) wanted = Concat([1], shape, axis=0) h = ConstantOfShape(wanted, value=float32[1]{{{}}})
      y = RNN(x, w, r, _, _, h, hidden_size=1) return y }})",
                       filler);
  };
  expect_left({{with_state(0), "RNN"}, {with_state(1), "Shape Concat ConstantOfShape RNN"}});
}

TEST(Simplify, CancelsTransposesAcrossOpsThatWorkInAnyOrder) {
  const auto between = [](const std::string& nodes) {
    return fmt::format(
        "(x: float32[N, 2, 3, 4]) {{ a = Transpose(x, perm=[0, 2, 3, 1]) {} "
        "y = Transpose(b, perm=[0, 3, 1, 2]) return y }}",
        nodes);
  };
  expect_left({
      {between("b = Mul(a, float32[2]{3, 5})"), "Mul"},
      {between("b = Softmax(a, axis=2)"), "Softmax"},
      {between("b = Pad(a, [0, 1, 2, 3, 0, 0, 1, 0])"), "Pad"},
      {between("b = Slice(a, [0, 1], [2, 3])"), "Slice"},
      {between("c = ReduceMax(a, [1]) b = Concat(a, c, axis=1)"), "ReduceMax Concat"},
      {between("b = CumSum(a, 1)"), "Transpose CumSum Transpose"},
  });
}

TEST(Simplify, PutsAttentionTogetherUnlessAQueryMayBeBlind) {
  const auto masked_by = [](const std::string& mask) {
    return fmt::format(R"((q: float32[N, 2, 2, 4], k: float32[N, 2, 2, 4], v: float32[N, 2, 2, 3]) {{
      t = Transpose(k, perm=[0, 1, 3, 2]) s = MatMul(q, t) d = Div(s, 3.0) m = Add(d, float32[2, 2]{{{}}})
      w = Softmax(m) y = MatMul(w, v) return y }})",
                       mask);
  };
  expect_left({{masked_by("0, -inf, 0.5, 0"), "Attention"},
               {masked_by("-inf, -inf, 0, 0"), "Transpose MatMul Div Add Softmax MatMul"}});
}

TEST(Simplify, PutsARotationTogetherOnlyIfBothHalvesShareTheirAngles) {
  const auto turned_by = [](const std::string& cosines) {
    return fmt::format(R"((x: float32[1, 2, 1, 4]) {{
      low = Slice(x, [0], [2], [3]) high = Slice(x, [2], [4], [3]) n = Neg(high) t = Concat(n, low, axis=3)
      a = Mul(x, float32[1, 4]{{{}}}) b = Mul(t, float32[1, 4]{{5, 6, 5, 6}}) y = Add(a, b) return y }})",
                       cosines);
  };
  expect_left(
      {{turned_by("1, 2, 1, 2"), "RotaryEmbedding"}, {turned_by("1, 2, 3, 4"), "Slice Slice Neg Concat Mul Mul Add"}});
}

TEST(Simplify, PutsAnRmsNormalizationTogether) {
  expect_left({{R"((x: float32[N, 2]) { p = Pow(x, 2.0) m = ReduceMean(p, [-1]) e = Add(m, 0.25) s = Sqrt(e)
                   r = Div(1.0, s) n = Mul(x, r) y = Mul(float32[2]{2, 3}, n) return y })",
                "RMSNormalization"}});
}

}  // namespace nncv::test
