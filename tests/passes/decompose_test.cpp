// Each op is written at an opset that lacks it, and must give what it gave whole.
#include <gtest/gtest.h>

#include "tests/support/op_tables.h"

namespace nncv::test {
namespace {

TEST(Decomposition, ReachesOpset7) {
  expect_decomposed(
      7,
      {
          {"y = Where(a, b, c)", {"bool[2,1] 1 0", "float[2] nan 1", "float inf"}, {}},
          {"y = Max(a, b)", {"int8[3] -128 0 127", "int8 1"}, {}},
          {"y = MaxPool<kernel_shape=[2], pads=[1,0]>(a)", {"int8[1,1,3] -5 -7 9"}, {}},
          {"y = HardSwish(a)", {"float[5] -4 -1 0 1 4"}, {}},
          {"y = Round(a)", {"float[5] -1.5 -0.5 0.4 2.5 3.5"}, {}},
          {"y = IsInf<detect_negative=0>(a)", {"float[4] -inf inf nan 1"}, {}},
          {"y = LessOrEqual(a, b)", {"float[3] 1 2 nan", "float 1"}, {}},
          {"y = LayerNormalization(a, b, b)", {"float[2,3]", "float[3]"}, {}},
          {"y = GroupNormalization<num_groups=2>(a, b, b)", {"float[2,4,3]", "float[4]"}, {}},
          {"y = Softmax<axis=0>(a)", {"float[2,3]"}, {}},
          {"y = Expand(a, b)", {"float[2,1]", "const int64[3] 2 1 3"}, {}},
          {"y = MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(a)", {"float[1,1,5]"}, {}},
          {"y = AveragePool<kernel_shape=[2], dilations=[2]>(a)", {"float[1,2,5]"}, {}},
          {R"(y = Einsum<equation="bij,kjb,k->ib">(a, b, c))", {"float[2,3,4]", "float[5,4,2]", "float[5]"}, {}},
          {R"(y = Einsum<equation="...i,j->j...">(a, b))", {"float[2,3,4]", "float[5]"}, {}},
          {"y = DFT<onesided=1>(a, , b)", {"float[2,6,3,1]", "const int64 1"}, {}},
          {"y = DFT<inverse=1>(a, b)", {"float[2,3,2]", "const int64 5"}, {}},
          {"y = STFT(a, b, c)", {"float[2,9,1]", "const int64 2", "float[4]"}, {}},
          {"y = QuantizeLinear(a, b, c)", {"float[2,2] 1 -900 3 900", "const float[2] 2 3", "const int8[2] 1 -1"}, {}},
          {"y = DequantizeLinear<block_size=2>(a, b, c)", {"uint8[2,3]", "const float[2,2]", "const uint8[2,2]"}, {}},
          {"y, s, z = DynamicQuantizeLinear(a)", {"float[4] -1 0 0.3 7"}, {}},
          {"y = LSTM<layout=1>(a, b, c, , , d)",
           {"float[2,3,1]", "float[1,4,1] 0.1", "float[1,4,1] 0.2", "float[2,1,1]"},
           {}},
      });
}

TEST(Decomposition, ReachesOpset11) {
  expect_decomposed(
      11, {
              {"y = Gelu(a)", {"float[3] -1 0 2"}, {}},
              {"y = Pow(a, b)", {"float[3]", "int64 3"}, {}},
              {R"(y = Pad<mode="wrap">(a, b))", {"float[2,3]", "const int64[4] 0 4 1 2"}, {}},
              {"y = GridSample(a, b)", {"float[1,2,3,4]", "float[1,1,3,2] -0.3 0.4 0.9 -1.1 3 0"}, {}},
              {R"(y = GridSample<mode="nearest", padding_mode="border", align_corners=1>(a, b))",
               {"float[1,2,4]", "float[1,3,1] -0.3 0.9 -3"},
               {}},
              {"y = Trilu(a, b)", {"float[2,3,3]", "int64 1"}, {}},
              {R"(y = ScatterND<reduction="add">(a, b, c))", {"float[3,2]", "int64[4,1] 1 -2 0 1", "float[4,2]"}, {}},
              {R"(y = ScatterElements<reduction="max", axis=1>(a, b, c))",
               {"float[2,3]", "int64[2,2] 1 1 0 2", "float[2,2] 9 7 -9 8"},
               {}},
              {"y = LpPool<kernel_shape=[2], dilations=[2], p=3>(a)", {"float[1,2,5]"}, {}},
              {"y = Clip(a, b, c)", {"int32[5]", "int32 1", "int32 3"}, {}},
              {"y = ArgMax<select_last_index=1>(a)", {"float[4] 1 5 5 2"}, {}},
              {"y = Pad(a, b, , c)", {"float[2,2]", "const int64[2] 1 2", "const int64[1] -1"}, {}},
              {"y = MaxUnpool<kernel_shape=[2], strides=[2]>(a, b, c)",
               {"float[1,2,1] 5 6", "int64[1,2,1] 1 2", "const int64[3] 1 2 3"},
               {}},
          });
}

}  // namespace
}  // namespace nncv::test
