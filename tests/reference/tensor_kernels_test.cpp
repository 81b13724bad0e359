// Arithmetic, and the ops that rearrange or combine elements.
#include <gtest/gtest.h>

#include "tests/support/op_tables.h"

namespace nncv::test {
namespace {

TEST(ElementwiseKernels, FollowTheirFormulas) {
  expect_values({.refusals = 5},
                {
                    {"y = Sub(a, b)", {"float[2,1] 10 20", "float[2] 1 2"}, {"float[2,2] 9 8 19 18"}},
                    {"y = Div(a, b)", {"int32[2] -7 7", "int32 2"}, {"int32[2] -3 3"}},
                    {"y = Mod(a, b) z = Mod<fmod=1>(a, b)",
                     {"int64[2] -7 7", "int64[2] 3 -3"},
                     {"int64[2] 2 -2", "int64[2] -1 1"}},
                    {"y = Pow(a, b)", {"int64[2] 3 -1", "int64[2] 39 -3"}, {"int64[2] 4052555153018976267 -1"}},
                    {"y = Round(a)", {"float[4] 0.5 1.5 -2.5 2.6"}, {"float[4] 0 2 -2 3"}},
                    {"y = Gelu(a) z = Mish(a) u = Selu(a)",
                     {"float[2] 1 -1"},
                     {"float[2] 0.841345 -0.158655", "float[2] 0.865098 -0.303401", "float[2] 1.050701 -1.111331"}},
                    {"y = HardSwish(a) z = Shrink<bias=1.0, lambd=2.0>(a)",
                     {"float[3] -4 1 4"},
                     {"float[3] 0 0.666667 4", "float[3] -3 0 3"}},
                    {R"(y = BitShift<direction="LEFT">(a, b))", {"uint8[2] 129 1", "uint8[2] 1 9"}, {"uint8[2] 2 0"}},
                    {"y = Where(a, b, c)", {"bool[2] 1 0", "string yes", "string no"}, {"string[2] yes no"}},
                    {"y = Add(a, a)", {"float16[1] 0.75"}, {"float16[1] 1.5"}},
                });
}

TEST(ElementwiseKernels, WrapIntegers) {
  expect_values({
      {"y = Add(a, b) z = Mul(a, b)", {"int8[2] 127 -128", "int8[2] 2 -1"}, {"int8[2] -127 127", "int8[2] -2 -128"}},
      {"y = Sub(a, b)", {"uint64[1] 0", "uint64[1] 1"}, {"uint64[1] 18446744073709551615"}},
      {"y = Div(a, b)", {"int64[1] -9223372036854775808", "int64[1] -1"}, {"int64[1] -9223372036854775808"}},
      {"y = ReduceSum<keepdims=0>(a)", {"int32[2] 2147483647 1"}, {"int32 -2147483648"}},
  });
}

TEST(ElementwiseKernels, PropagateNaN) {
  expect_values({
      {"y = Max(a, b) z = Min(a, b) u = Relu(a)",
       {"float[2] nan 1", "float[2] 1 nan"},
       {"float[2] nan", "float[2] nan", "float[2] nan 1"}},
      {"y = GreaterOrEqual(a, b) z = Equal(a, b) u = IsNaN(a)",
       {"float[2] nan 1", "float[2] nan 1"},
       {"bool[2] 0 1", "bool[2] 0 1", "bool[2] 1 0"}},
      {"y = ReduceMax(a, b) z = ReduceMin(a, b)",
       {"float[2,2] nan 1 1 nan", "const int64[1] 1"},
       {"float[2,1] nan", "float[2,1] nan"}},
      {"y = MaxPool<kernel_shape=[2], strides=[2]>(a)", {"float[1,1,6] nan 1 1 nan 2 3"}, {"float[1,1,3] nan nan 3"}},
  });
}

TEST(CastingKernels, RoundSaturateAndReinterpret) {
  expect_values(
      {.refusals = 13},
      {
          {"y = Cast<to=6>(a) z = Cast<to=9>(a)", {"float[3] -1.7 0 2.9"}, {"int32[3] -1 0 2", "bool[3] 1 0 1"}},
          {"y = Cast<to=17>(a) z = Cast<to=17, saturate=0>(a)",
           {"float[2] 1000 17"},
           {"float8e4m3fn[2] 448 16", "float8e4m3fn[2] nan 16"}},
          {"y = Cast<to=8>(a)", {"float[2] 0.5 -inf"}, {"string[2] 0.5 -INF"}},
          {"y = BitCast<to=6>(a)", {"float[1] 1"}, {"int32[1] 1065353216"}},
          {"y = BitCast<to=21>(a)", {"int4[2] -1 3"}, {"uint4[2] 15 3"}},
      });
}

TEST(LayoutKernels, Rearrange) {
  expect_values({.refusals = 2},
                {
                    {"y = Transpose(a)", {"float[2,3]"}, {"float[3,2] 0 3 1 4 2 5"}},
                    {"y = Slice(a, b, c, d, e)",
                     {"float[5]", "const int64[1] -1", "const int64[1] -99", "const int64[1] 0", "const int64[1] -2"},
                     {"float[3] 4 2 0"}},
                    {"y, z = Split<num_outputs=2>(a)", {"float[3]"}, {"float[2] 0 1", "float[1] 2"}},
                    {R"(y = Pad<mode="reflect">(a, b) z = Pad<mode="wrap">(a, b))",
                     {"float[3]", "const int64[2] 2 1"},
                     {"float[6] 2 1 0 1 2 1", "float[6] 1 2 0 1 2 0"}},
                    {"y = Tile(a, b) z = Expand(a, b)",
                     {"float[1,2]", "const int64[2] 2 2"},
                     {"float[2,4] 0 1 0 1 0 1 0 1", "float[2,2] 0 1 0 1"}},
                    {"y = DepthToSpace<blocksize=2>(a) z = SpaceToDepth<blocksize=2>(y)",
                     {"float[1,4,1,2]"},
                     {"float[1,1,2,4] 0 2 1 3 4 6 5 7", "float[1,4,1,2]"}},
                    {"y = Trilu<upper=0>(a)", {"float[2,2] 1 2 3 4"}, {"float[2,2] 1 0 3 4"}},
                    {"y = Reshape(a, b) z = Shape<start=1>(a)",
                     {"float[2,3,2]", "const int64[2] 0 -1"},
                     {"float[2,6]", "int64[2] 3 2"}},
                    {"y = Range(a, b, c)", {"int32 5", "int32 0", "int32 -2"}, {"int32[3] 5 3 1"}},
                    {"y = EyeLike<k=1>(a)", {"float[2,3]"}, {"float[2,3] 0 1 0 0 0 1"}},
                });
}

TEST(IndexingKernels, ReadAndWriteAtIndices) {
  expect_values(
      {.refusals = 11},
      {
          {"y = Gather<axis=1>(a, b)", {"float[2,3]", "const int64[2] -1 0"}, {"float[2,2] 2 0 5 3"}},
          {"y = GatherElements<axis=1>(a, b) z = GatherND<batch_dims=1>(a, b)",
           {"float[2,3]", "int64[2,1] 2 -3"},
           {"float[2,1] 2 3", "float[2] 2 3"}},
          {R"(y = ScatterElements<reduction="add">(a, b, c))",
           {"float[3]", "int64[2] 1 1", "float[2] 10 20"},
           {"float[3] 0 31 2"}},
          {"y = ScatterND(a, b, c)", {"float[2,2]", "int64[1,1] 1", "float[1,2] 8 9"}, {"float[2,2] 0 1 8 9"}},
          {"y = NonZero(a) z = Compress(b, a)", {"bool[3] 1 0 1", "float[3]"}, {"int64[1,2] 0 2", "float[2] 0 2"}},
          {"y = OneHot(a, b, c)", {"int64[2] -1 5", "const int64 2", "const float[2] 3 7"}, {"float[2,2] 3 7 3 3"}},
          {"y = ReverseSequence<batch_axis=0, time_axis=1>(a, b)",
           {"float[2,3]", "int64[2] 2 3"},
           {"float[2,3] 1 0 2 5 4 3"}},
          {R"(y = TensorScatter<mode="circular">(a, b, c))",
           {"float[1,3,1]", "float[1,2,1] 8 9", "int64[1] 2"},
           {"float[1,3,1] 9 1 8"}},
      });
}

TEST(ReductionKernels, CombineAndRank) {
  expect_values(
      {.refusals = 3},
      {
          {"y = ReduceMean(a, b) z = ReduceL2(a, b) u = ReduceLogSumExp(a, b)",
           {"float[1,2] 3 4", "const int64[1] -1"},
           {"float[1,1] 3.5", "float[1,1] 5", "float[1,1] 4.313262"}},
          {"y = ReduceMax<keepdims=0>(a) z = ReduceProd<keepdims=0>(a)", {"float[0]"}, {"float -inf", "float 1"}},
          {"y = ArgMax(a) z = ArgMax<select_last_index=1>(a)", {"float[3] 5 1 5"}, {"int64[1] 0", "int64[1] 2"}},
          {"y, z = TopK(a, b)", {"float[4] 1 7 3 7", "const int64[1] 3"}, {"float[3] 7 7 3", "int64[3] 1 3 2"}},
          {"y = CumSum<exclusive=1, reverse=1>(a, b)", {"float[3] 1 2 3", "const int64 0"}, {"float[3] 5 3 0"}},
          {"y, z, u, v = Unique<sorted=0>(a)",
           {"float[4] 7 2 7 1"},
           {"float[3] 7 2 1", "int64[3] 0 1 3", "int64[4] 0 1 0 2", "int64[3] 2 1 1"}},
          {"y = Unique<axis=0>(a)", {"int32[3,2] 1 5 1 2 1 5"}, {"int32[2,2] 1 2 1 5"}},
      });
}

TEST(MatrixKernels, Multiply) {
  expect_values({.refusals = 3},
                {
                    {"y = MatMul(a, b)", {"float[2,1,2]", "float[2] 10 1"}, {"float[2,1] 1 23"}},
                    {"y = Gemm<transA=1, alpha=2.0, beta=3.0>(a, b, c)",
                     {"float[2,1] 1 2", "float[2,1] 3 4", "float 1"},
                     {"float[1,1] 25"}},
                    {R"(y = Einsum<equation="ij,kj">(a, b))", {"float[2,2]", "float[1,2] 10 1"}, {"float[2,1] 1 23"}},
                    {R"(y = Einsum<equation="...ii -> ...i">(a) z = Einsum<equation="bii->">(a))",
                     {"float[2,2,2]"},
                     {"float[2,2] 0 3 4 7", "float 14"}},
                    {"y = Det(a)", {"float[2,2,2] 0 2 3 4 1 2 2 4"}, {"float[2] -6 0"}},
                });
}

TEST(ControlFlowKernels, RunTheirSubgraphs) {
  expect_values(
      {.refusals = 1},
      {
          {"y = If(a) <then_branch = t() => (r) { r = Neg(b) }, else_branch = e() => (s) { s = Abs(b) }>",
           {"bool 1", "float[1] 3"},
           {"float[1] -3"}},
          {"y, z = Loop(a, b, c) <body = g(i, go, x) => (on, next, seen) { on = Identity(go) next = Add(x, x) seen = "
           "Identity(x) }>",
           {"int64 3", "bool 1", "float[1] 1"},
           {"float[1] 8", "float[3,1] 1 2 4"}},
          {"y, z = Scan(a, b) <num_scan_inputs = 1, body = g(s, x) => (t, r) { t = Add(s, x) r = Identity(t) }>",
           {"float 10", "float[3]"},
           {"float 13", "float[3] 10 11 13"}},
      });
}

TEST(ContainerKernels, HoldTensors) {
  expect_values(
      {.refusals = 5},
      {
          {"s = SequenceConstruct(a, b) t = SequenceInsert(s, b, c) y = ConcatFromSequence<axis=0>(t) z = "
           "SequenceLength(t)",
           {"float[1] 1", "float[2] 2 3", "int64 0"},
           {"float[5] 2 3 1 2 3", "int64 3"}},
          {"s = SplitToSequence(a, b) y = SequenceAt(s, c) t = SequenceErase(s) z = ConcatFromSequence<axis=0, "
           "new_axis=1>(t)",
           {"float[5]", "int64 2", "int64 -1"},
           {"float[1] 4", "float[2,2]"}},
          {"o = Optional(a) y = OptionalGetElement(o) n = Optional<type=float[1]>() z = OptionalHasElement(n)",
           {"float[1] 4"},
           {"float[1] 4", "bool 0"}},
      });
}

TEST(TensorKernels, RefuseBadValues) {
  expect_errors({
      {"y = Div(a, a)", {"int32[1] 0"}, {"an integer is divided by 0"}},
      {"y = Gather(a, b)", {"float[3]", "int64 3"}, {"the index 3 is outside an axis of 3 elements"}},
      {"y = Cast<to=1>(a)", {"string[1] one"}, {R"("one" is not a number)"}},
      {"y = ReverseSequence(a, b)", {"float[2,1]", "int64[1] 3"}, {"a length is 3, but there are 2 steps"}},
      {"y = TensorScatter(a, b, c)", {"float[1,3,1]", "float[1,2,1]", "int64[1] 2"}, {"the index 3 is outside"}},
      {"s = SequenceConstruct(a) y = SequenceAt(s, b)",
       {"float[1]", "int64 1"},
       {"the position 1 is outside a sequence of 1 items"}},
      {"n = Optional<type=float[1]>() y = OptionalGetElement(n)", {}, {"the optional is empty"}},
  });
}

}  // namespace
}  // namespace nncv::test
