#include <gtest/gtest.h>

#include "tests/support/op_tables.h"

namespace nncv::test {
namespace {

TEST(ShapeRules, KeepSizesSymbolic) {
  expect_types({
      {"float[N,1,3] a, float[T,1] b", "y = Add(a, b)", "float32[N, T, 3]"},
      {"float[N,4] a, float[M,4] b", "y = Concat<axis=0>(a, b)", "float32[M+N, 4]"},
      {"float[N,3,4] a", "y = Flatten<axis=2>(a)", "float32[3*N, 4]"},
      {"float[N,6] a",
       "s = Shape<end=1>(a) t = Constant<value_ints=[2,-1]>() u = Concat<axis=0>(s, t) y = Reshape(a, u)",
       "float32[N, 2, 3]"},
      {"float[N,T] a, int64[K] b", "y = Gather<axis=1>(a, b)", "float32[N, K]"},
      {"float[N,T] a", "y = NonZero(a)", "int64[2, ?]"},
      {"float[N,T] a", "y = ArgMax<axis=1, keepdims=0>(a)", "int64[N]"},
      {"float[B,N,4] a, float[4,5] b", "y = MatMul(a, b)", "float32[B, N, 5]"},
      {"float[N,3,T] a, float[8,3,3] b", "y = Conv(a, b)", "float32[N, 8, T-2]"},
      {"float[N,3,T] a", "y = MaxPool<kernel_shape=[2], strides=[2]>(a)", "float32[N, 3, T//2]"},
      {"float[N,T] a", "s = Constant<value_floats=[1.0,2.0]>() y = Resize(a, , s)", "float32[N, 2*T]"},
      {"float[T,N,3] a, float[2,16,3] b, float[2,16,4] c", R"(y = LSTM<direction="bidirectional">(a, b, c))",
       "float32[T, 2, N, 4]"},
      {"float[N,T,3] a, float[1,12,3] b, float[1,12,4] c", "s, y = GRU<layout=1>(a, b, c)", "float32[N, 1, 4]"},
      {"float[B,1,N,4] a, float[H,M,4] b", R"(y = Einsum<equation="...id,...jd->...ij">(a, b))", "float32[B, H, N, M]"},
      {"float[N,3,3] a", "y = Det(a)", "float32[N]"},
      {"float[N,3,8,8] a, float[N,H,W,2] b", "y = GridSample(a, b)", "float32[N, 3, H, W]"},
      {"float[1,C,8,8] a, float[R,4] b, int64[R] c", "y = RoiAlign<output_height=7>(a, b, c)", "float32[R, C, 7, 1]"},
      {"float[N,C,T] a, int64[N,C,T] b", "y = MaxUnpool<kernel_shape=[2], strides=[2]>(a, b)", "float32[N, C, 2*T]"},
      {"float[N,T,1] a", "y = DFT<onesided=1>(a)", "float32[N, T//2+1, 2]"},
      {"float[N,T,1] a, float[8] b", "s = Constant<value_int=1>() y = STFT(a, s, b)", "float32[N, T-7, 5, 2]"},
      {"float[N,T] a", "s, t, y = Unique(a)", "int64[N*T]"},
      {"float[N,3] a, float[3] b, int8[3] c", "y = QuantizeLinear(a, b, c)", "int8[N, 3]"},
      {"float[N,3] a, int64 b", "s = SplitToSequence<axis=1, keepdims=0>(a) y = SequenceAt(s, b)", "float32[N]"},
      {"float[N,2] a, float[N,3] b", "y = SequenceConstruct(a, b)", "seq(float32)[N, ?]"},
      {"float[N,5] a", "y = Multinomial<sample_size=2>(a)", "int32[N, 2]"},
      {"string[N] a", "y, n = StringSplit(a)", "string[N, ?]"},
      {"float[N,2] a", R"(y = ZipMap<classlabels_strings=["p","q"]>(a))", "seq(map(string, float32))[]"},
      {"map(string, float) a", R"(y = DictVectorizer<string_vocabulary=["p","q"]>(a))", "float32[1, 2]"},
      {"int64 a, float[N] b", "y = Loop(a, , b) <body = g(i, go, x) => (go, next) { next = Concat<axis=0>(x, x) }>",
       "float32[?]"},
  });
}

TEST(ShapeRules, NameWhatClashes) {
  expect_faults({
      {"float[2] a, float[3] b", "y = Add(a, b)", "the shapes [2] and [3] do not broadcast"},
      {"float[2] a, int64[2] b", "y = Add(a, b)", "both must have one type"},
      {"float[2,3] a", "y = Softmax<axis=2>(a)", "axis 2"},
      {"float[2,3] a", "y = Transpose<perm=[0,0]>(a)", "[0, 0] is no order of the axes"},
      {"float[2,3] a", "y = MatMul(a, a)", "[2, 3] gives 3 features, but [2, 3] expects 2"},
      {"float[1,3,4] a, float[8,2,3] b", "y = Conv(a, b)", "the input has 3 channels, but the weight expects 2"},
      {"float[1,1,2] a", "y = MaxPool<kernel_shape=[3]>(a)", "a window of 3 does not fit"},
      {"float[T,N,3] a, float[1,4,2] b, float[1,4,4] c", "y = RNN(a, b, c)",
       "the input weight has shape [1, 4, 2], but must have shape [1, 4, 3]"},
      {"float[1,1,1] a", R"(y = RNN<activations=["Cube"]>(a, a, a))", R"(the activation "Cube" is unknown)"},
      {"float[2,3] a", R"(y = Einsum<equation="ijk">(a))", R"(the term "ijk" does not fit rank 2)"},
      {"float[2,3] a", R"(y = Einsum<equation="ij->k">(a))", "the output's k stands twice or in no input"},
      {"float[2,3] a", R"(y = Einsum<equation="ii">(a))", "a diagonal runs over axes of 2 and 3"},
      {"float[2,3] a", "y = Det(a)", "a matrix of 2 by 3 is not square"},
      {"float[1,1,4,4] a, float[1,2,2,3] b", "y = GridSample(a, b)", "the grid has 3 coordinates for 2 axes"},
      {"float[1,8,3] a", "y = DFT(a)", "the last axis has 3 elements, but must have 1 or 2"},
      {"float[1,4,5] a", "s = Constant<value_ints=[3,3]>() t = Constant<value_ints=[2,2]>() y = Col2Im(a, s, t)",
       "the input has 5 blocks, but the image has places for 4"},
      {"float[2,3] a, float[2] b", "y = QuantizeLinear(a, b)", "the scale has shape [2], but must have shape [3]"},
      {"float[2] a, int64[2] b", "s = SequenceConstruct(a) y = SequenceInsert(s, b)",
       "int64 cannot be inserted into seq(float32)"},
      {"float[2] a", "y = BitCast<to=7>(a)", "the bits of float32 cannot be read as int64"},
      {"float[N,3] a", "y = ZipMap<classlabels_int64s=[1,2]>(a)", "must have shape [N, 2]"},
      {"float[N,1] a",
       R"(y = TreeEnsembleRegressor<n_targets=1, nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0], nodes_modes=["BRANCH_LT"], nodes_values=[0.0], nodes_truenodeids=[7], nodes_falsenodeids=[7]>(a))",
       "tree 0 has no node 7"},
  });
}

}  // namespace
}  // namespace nncv::test
