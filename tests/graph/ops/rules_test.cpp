#include "tests/support/core_text.h"

namespace nncv::test {
namespace {

/// Inputs and nodes, and what must be said of the value y.
struct Claim {
  const char *inputs, *nodes, *expected;

  [[nodiscard]] Type infer() const {
    return text_graph(fmt::format("({}) {{ {} return y }}", inputs, nodes)).outputs[0].type();
  }
};

void expect_types(const std::vector<Claim>& claims) {
  for (const Claim& claim : claims) EXPECT_EQ(claim.infer().text(), claim.expected) << claim.nodes;
}

void expect_faults(const std::vector<Claim>& claims) {
  for (const Claim& claim : claims)
    EXPECT_THAT(error_of([&] { std::ignore = claim.infer(); }), HasSubstr(claim.expected)) << claim.nodes;
}

TEST(ShapeRules, KeepSizesSymbolic) {
  expect_types({
      {"a: float32[N, 1, 3], b: float32[T, 1]", "y = Add(a, b)", "float32[N, T, 3]"},
      {"a: float32[N, 4], b: float32[M, 4]", "y = Concat(a, b, axis=0)", "float32[M+N, 4]"},
      {"a: float32[N, 3, 4]", "y = Flatten(a, axis=2)", "float32[3*N, 4]"},
      {"a: float32[N, 6]", "s = Shape(a, end=1) u = Concat(s, [2, -1], axis=0) y = Reshape(a, u)", "float32[N, 2, 3]"},
      {"a: float32[N, T], b: int64[K]", "y = Gather(a, b, axis=1)", "float32[N, K]"},
      {"a: float32[N, T]", "y = NonZero(a)", "int64[2, ?]"},
      {"a: float32[N, T]", "y = ArgMax(a, axis=1, keepdims=0)", "int64[N]"},
      {"a: float32[B, N, 4], b: float32[4, 5]", "y = MatMul(a, b)", "float32[B, N, 5]"},
      {"a: float32[N, 3, T], b: float32[8, 3, 3]", "y = Conv(a, b)", "float32[N, 8, T-2]"},
      {"a: float32[N, 3, T]", "y = MaxPool(a, kernel_shape=[2], strides=[2])", "float32[N, 3, T//2]"},
      {"a: float32[N, T]", "y = Resize(a, _, float32[2]{1, 2})", "float32[N, 2*T]"},
      {"a: float32[T, N, 3], b: float32[2, 16, 3], c: float32[2, 16, 4]",
       R"(y = LSTM(a, b, c, direction="bidirectional"))", "float32[T, 2, N, 4]"},
      {"a: float32[N, T, 3], b: float32[1, 12, 3], c: float32[1, 12, 4]", "s, y = GRU(a, b, c, layout=1)",
       "float32[N, 1, 4]"},
      {"a: float32[B, 1, N, 4], b: float32[H, M, 4]", R"(y = Einsum(a, b, equation="...id,...jd->...ij"))",
       "float32[B, H, N, M]"},
      {"a: float32[N, 3, 3]", "y = Det(a)", "float32[N]"},
      {"a: float32[N, 3, 8, 8], b: float32[N, H, W, 2]", "y = GridSample(a, b)", "float32[N, 3, H, W]"},
      {"a: float32[1, C, 8, 8], b: float32[R, 4], c: int64[R]", "y = RoiAlign(a, b, c, output_height=7)",
       "float32[R, C, 7, 1]"},
      {"a: float32[N, C, T], b: int64[N, C, T]", "y = MaxUnpool(a, b, kernel_shape=[2], strides=[2])",
       "float32[N, C, 2*T]"},
      {"a: float32[N, T, 1]", "y = DFT(a, onesided=1)", "float32[N, T//2+1, 2]"},
      {"a: float32[N, T, 1], b: float32[8]", "y = STFT(a, 1, b)", "float32[N, T-7, 5, 2]"},
      {"a: float32[N, T]", "s, t, y = Unique(a)", "int64[N*T]"},
      {"a: float32[N, 3], b: float32[3], c: int8[3]", "y = QuantizeLinear(a, b, c)", "int8[N, 3]"},
      {"a: float32[N, 3], b: int64[]", "s = SplitToSequence(a, axis=1, keepdims=0) y = SequenceAt(s, b)", "float32[N]"},
      {"a: float32[N, 2], b: float32[N, 3]", "y = SequenceConstruct(a, b)", "seq(float32)[N, ?]"},
      {"a: float32[N, 5]", "y = Multinomial(a, sample_size=2)", "int32[N, 2]"},
      {"a: string[N]", "y, n = StringSplit(a)", "string[N, ?]"},
      {"a: float32[N, 2]", R"(y = ZipMap(a, classlabels_strings=["p","q"]))", "seq(map(string, float32))[]"},
      {"a: map(string, float32)[]", R"(y = DictVectorizer(a, string_vocabulary=["p","q"]))", "float32[1, 2]"},
      {"a: int64[], b: float32[N]",
       "y = Loop(a, _, b) block body(i, go, x) { next = Concat(x, x, axis=0) return go, next }", "float32[?]"},
  });
}

TEST(ShapeRules, NameWhatClashes) {
  expect_faults({
      {"a: float32[2], b: float32[3]", "y = Add(a, b)", "the shapes [2] and [3] do not broadcast"},
      {"a: float32[2], b: int64[2]", "y = Add(a, b)", "both must have one type"},
      {"a: float32[2, 3]", "y = Softmax(a, axis=2)", "axis 2"},
      {"a: float32[2, 3]", "y = Transpose(a, perm=[0, 0])", "[0, 0] is no order of the axes"},
      {"a: float32[2, 3]", "y = MatMul(a, a)", "[2, 3] gives 3 features, but [2, 3] expects 2"},
      {"a: float32[1, 3, 4], b: float32[8, 2, 3]", "y = Conv(a, b)",
       "the input has 3 channels, but the weight expects 2"},
      {"a: float32[1, 1, 2]", "y = MaxPool(a, kernel_shape=[3])", "a window of 3 does not fit"},
      {"a: float32[T, N, 3], b: float32[1, 4, 2], c: float32[1, 4, 4]", "y = RNN(a, b, c)",
       "the input weight has shape [1, 4, 2], but must have shape [1, 4, 3]"},
      {"a: float32[1, 1, 1]", R"(y = RNN(a, a, a, activations=["Cube"]))", R"(the activation "Cube" is unknown)"},
      {"a: float32[2, 3]", R"(y = Einsum(a, equation="ijk"))", R"(the term "ijk" does not fit rank 2)"},
      {"a: float32[2, 3]", R"(y = Einsum(a, equation="ij->k"))", "the output's k stands twice or in no input"},
      {"a: float32[2, 3]", R"(y = Einsum(a, equation="ii"))", "a diagonal runs over axes of 2 and 3"},
      {"a: float32[2, 3]", "y = Det(a)", "a matrix of 2 by 3 is not square"},
      {"a: float32[1, 1, 4, 4], b: float32[1, 2, 2, 3]", "y = GridSample(a, b)",
       "the grid has 3 coordinates for 2 axes"},
      {"a: float32[1, 8, 3]", "y = DFT(a)", "the last axis has 3 elements, but must have 1 or 2"},
      {"a: float32[1, 4, 5]", "y = Col2Im(a, [3, 3], [2, 2])",
       "the input has 5 blocks, but the image has places for 4"},
      {"a: float32[2, 3], b: float32[2]", "y = QuantizeLinear(a, b)",
       "the scale has shape [2], but must have shape [3]"},
      {"a: float32[2], b: int64[2]", "s = SequenceConstruct(a) y = SequenceInsert(s, b)",
       "int64 cannot be inserted into seq(float32)"},
      {"a: float32[2]", "y = BitCast(a, to=int64)", "the bits of float32 cannot be read as int64"},
      {"a: float32[N, 3]", "y = ZipMap(a, classlabels_int64s=[1, 2])", "must have shape [N, 2]"},
      {"a: float32[N, 1]",
       R"(y = TreeEnsembleRegressor(a, n_targets=1, nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0], nodes_modes=["BRANCH_LT"], nodes_values=[0.0], nodes_truenodeids=[7], nodes_falsenodeids=[7]))",
       "tree 0 has no node 7"},
  });
}

}  // namespace
}  // namespace nncv::test
