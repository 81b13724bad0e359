// The layers of networks.
#include <gtest/gtest.h>

#include "tests/support/op_tables.h"

namespace nncv::test {
namespace {

TEST(WindowKernels, Slide) {
  expect_values({.refusals = 5},
                {
                    {"y = Conv<pads=[1,0], strides=[2]>(a, b, c)",
                     {"float[1,1,4] 1 2 3 4", "const float[1,1,2] 10 1", "const float[1] 0.5"},
                     {"float[1,1,2] 1.5 23.5"}},
                    {"y = ConvTranspose<strides=[2]>(a, b)",
                     {"float[1,1,2] 1 10", "const float[1,1,3] 1 2 3"},
                     {"float[1,1,5] 1 2 13 20 30"}},
                    {"y, z = MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(a)",
                     {"float[1,1,3] 5 2 -1"},
                     {"float[1,1,2] 5 -1", "int64[1,1,2] 0 2"}},
                    {"y = AveragePool<kernel_shape=[2], pads=[1,0]>(a) z = AveragePool<kernel_shape=[2], pads=[1,0], "
                     "count_include_pad=1>(a)",
                     {"float[1,1,2] 2 4"},
                     {"float[1,1,2] 2 3", "float[1,1,2] 1 3"}},
                    {"y = GlobalLpPool(a) z = GlobalAveragePool(a)",
                     {"float[1,1,2] 3 4"},
                     {"float[1,1,1] 5", "float[1,1,1] 3.5"}},
                    {"y = MaxUnpool<kernel_shape=[2], strides=[2]>(a, b, c)",
                     {"float[1,1,2] 5 6", "int64[1,1,2] 1 2", "const int64[3] 1 1 5"},
                     {"float[1,1,5] 0 5 6 0 0"}},
                    {"y = Col2Im(a, b, c)",
                     {"float[1,2,2] 1 2 10 20", "const int64[2] 1 3", "const int64[2] 1 2"},
                     {"float[1,1,1,3] 1 12 20"}},
                });
}

TEST(NormalizationKernels, Standardize) {
  expect_values({
      {"y = Softmax(a) z = LogSoftmax(a) u = Hardmax(a)",
       {"float[1,2] 1000 1001"},
       {"float[1,2] 0.268941 0.731059", "float[1,2] -1.313262 -0.313262", "float[1,2] 0 1"}},
      {"y = BatchNormalization(a, b, c, d, e)",
       {"float[2,1] 1 5", "const float[1] 3", "const float[1] 1", "const float[1] 1", "const float[1] 4"},
       {"float[2,1] 1 7"}},
      {"y = LayerNormalization(a, b) z = RMSNormalization(a, b)",
       {"float[1,2] 1 7", "float[2] 2"},
       {"float[1,2] -2 2", "float[1,2] 0.4 2.8"}},
      {"y = GroupNormalization<num_groups=1>(a, b, c)",
       {"float[1,2,1] 1 7", "float[2] 2 3", "float[2] 1"},
       {"float[1,2,1] -1 4"}},
      {"y = LRN<size=3, alpha=3.0, beta=1.0>(a)", {"float[1,2,1,1] 1 2"}, {"float[1,2,1,1] 0.166667 0.333333"}},
  });
}

TEST(SamplingKernels, ReadBetweenElements) {
  expect_values(
      {.refusals = 14},
      {
          {R"(y = Resize<mode="linear">(a, , b) z = Resize(a, , b))",
           {"float[2] 0 4", "const float[1] 2"},
           {"float[4] 0 1 3 4", "float[4] 0 0 4 4"}},
          // The corners are those of the 2 elements that the result has, and not of 2.5.
          {R"(y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(a, , b))",
           {"float[5] 0 1 2 3 4", "const float[1] 0.5"},
           {"float[2] 0 4"}},
          // Elements 1 and 4 lie at 4.5 and 14.5, which float32 just misses.
          {R"(y = Resize<nearest_mode="round_prefer_ceil">(a, , , b))",
           {"float[20] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19", "const int64[1] 6"},
           {"float[6] 1 5 8 11 15 18"}},
          // The grid's points lie at x = 0.5 and x = 2.5.
          {R"(y = GridSample(a, b) z = GridSample<padding_mode="border">(a, b) u = GridSample<padding_mode="reflection">(a, b))",
           {"float[1,1,1,2] 2 4", "float[1,1,2,2] 0 0 2 0"},
           {"float[1,1,1,2] 3 0", "float[1,1,1,2] 3 4", "float[1,1,1,2] 3 3"}},
          {R"(y = GridSample<mode="cubic", align_corners=1>(a, b))",
           {"float[1,1,1,2] 2 4", "float[1,1,1,2] 0"},
           {"float[1,1,1,1] 3.5625"}},
          {R"(y = RoiAlign(a, b, c) z = RoiAlign<mode="max", sampling_ratio=1>(a, b, c))",
           {"float[1,1,2,2]", "float[1,4] 0 0 2 2", "int64[1] 0"},
           {"float[1,1,1,1] 1.5", "float[1,1,1,1] 0.75"}},
          {"y = MaxRoiPool<pooled_shape=[1,2]>(a, b)",
           {"float[2,1,2,3]", "float[1,5] 1 0 0 2 1"},
           {"float[1,1,1,2] 10 11"}},
          {"y = DeformConv(a, b, c, , d)",
           {"float[1,1,1,2] 2 4", "float[1,1,1,1] 10", "float[1,2,1,2] 0 0 0.5 0.5", "float[1,1,1,2] 1 0.5"},
           {"float[1,1,1,2] 30 10"}},
          {"y = NonMaxSuppression(a, b, c, d)",
           {"float[1,3,4] 0 0 2 2 2 2 0 0.2 5 5 6 6", "float[1,1,3] 0.5 0.9 0.1", "int64[1] 9", "float[1] 0.5"},
           {"int64[2,3] 0 0 1 0 0 2"}},
      });
}

TEST(RecurrentKernels, CarryTheirState) {
  expect_values({
      // With Relu, each state is x + 10 * h.
      {R"(y, z = RNN<direction="bidirectional", activations=["Relu", "relu"]>(a, b, c))",
       {"float[2,1,1] 1 2", "float[2,1,1] 1", "float[2,1,1] 10"},
       {"float[2,2,1,1] 1 21 12 2", "float[2,1,1] 12 21"}},
      {R"(y, z = RNN<layout=1, activations=["Relu"]>(a, b, c, , d))",
       {"float[2,2,1] 1 2 3 4", "float[1,1,1] 1", "float[1,1,1] 10", "int32[2] 2 1"},
       {"float[2,2,1,1] 1 12 3 0", "float[2,1,1] 12 3"}},
      {R"(y = RNN<clip=1.0, activations=["Affine"], activation_alpha=[2.0], activation_beta=[3.0]>(a, b, b))",
       {"float[1,1,1] 9", "float[1,1,1] 1"},
       {"float[1,1,1,1] 5"}},
      // Both gates are half open, and the candidate's recurrent bias is 1: tanh(2) and tanh(1.5).
      {"y = GRU(a, b, c, d, , e) z = GRU<linear_before_reset=1>(a, b, c, d, , e)",
       {"float[1,1,1] 0", "float[1,3,1] 0", "float[1,3,1] 0 0 2", "float[1,6] 0 0 0 0 0 1", "float[1,1,1] 1"},
       {"float[1,1,1,1] 0.982014", "float[1,1,1,1] 0.952574"}},
      // The cell becomes sigmoid(3) + sigmoid(1) * tanh(4), and the output is sigmoid(2) * tanh of that.
      {"y, z, u = LSTM(a, b, c, , , d, d)",
       {"float[1,1,1] 1", "float[1,4,1] 1 2 3 4", "float[1,4,1] 0", "float[1,1,1] 1"},
       {"float[1,1,1,1] 0.822018", "float[1,1,1] 0.822018", "float[1,1,1] 1.683142"}},
  });
}

TEST(SignalKernels, Transform) {
  expect_values({.refusals = 3}, {
                                     {"y = DFT(a) z = DFT<inverse=1>(y)",
                                      {"float[1,4,1]"},
                                      {"float[1,4,2] 6 0 -2 2 -2 0 -2 -2", "float[1,4,2] 0 0 1 0 2 0 3 0"}},
                                     {"y = DFT<onesided=1>(a, b) z = DFT<onesided=1, inverse=1>(y, b)",
                                      {"float[1,2,1] 1 2", "const int64 3"},
                                      {"float[1,2,2] 3 0 0 -1.732051", "float[1,3,1] 1 2 0"}},
                                     {"y = STFT(a, b, c)",
                                      {"float[1,5,1]", "const int64 2", "const float[2] 10 1"},
                                      {"float[1,2,2,2] 1 0 -1 0 23 0 17 0"}},
                                     // The edges lie at 0, 621 and 1792 Hz, which are bins 0, 1 and 3.
                                     {"y = MelWeightMatrix(a, b, c, d, e)",
                                      {"int64 1", "int64 16", "int64 8000", "float 0", "float 4000"},
                                      {"float[9,1] 0 1 0.5 0 0 0 0 0 0"}},
                                 });
}

TEST(QuantizedKernels, RoundToEvenAndSaturate) {
  expect_values(
      {.refusals = 8},
      {
          {"y = QuantizeLinear(a, b, c) z = DequantizeLinear(y, b, c)",
           {"float[4] 1 3 -999 999", "const float 2", "const uint8 10"},
           {"uint8[4] 10 12 0 255", "float[4] 0 4 -20 490"}},
          {"y = QuantizeLinear<axis=0, output_dtype=22>(a, b)",
           {"float[2,2] 4 -40 4 40", "const float[2] 1 2"},
           {"int4[2,2] 4 -8 2 7"}},
          {"y = DequantizeLinear<axis=0, block_size=2>(a, b)",
           {"int8[3] 1 2 3", "const float[2] 10 100"},
           {"float[3] 10 20 300"}},
          {"y, z, u = DynamicQuantizeLinear(a)", {"float[3] -10 5 500"}, {"uint8[3] 0 7 255", "float 2", "uint8 5"}},
          {"y = MatMulInteger(a, b, c, d)",
           {"uint8[2,1] 5 9", "int8[1,2] -1 4", "uint8[2] 1 2", "int8[2] 1 2"},
           {"int32[2,2] -8 8 -14 14"}},
          {"y = QLinearMatMul(a, b, c, a, b, c, d, c)",
           {"uint8[1,1] 7", "float 0.5", "uint8 1", "float 3"},
           {"uint8[1,1] 4"}},
          {"y = ConvInteger<pads=[1,0]>(a, b, c)",
           {"uint8[1,1,2] 3 4", "uint8[1,1,2] 10 1", "uint8 1"},
           {"int32[1,1,2] 2 23"}},
          {"y = QLinearConv(a, b, c, d, e, c, b, c, f)",
           {"uint8[1,1,1] 5", "float 2", "uint8 1", "uint8[2,1,1] 2 3", "float[2] 1 0.5", "int32[2] 1 2"},
           {"uint8[1,2,1] 6 6"}},
      });
}

TEST(RandomKernels, HaveTheirMoments) {
  expect_values({.refusals = 5},
                {
                    {"r = RandomUniform<shape=[40000], low=99.0, high=101.0>() y = ReduceMean(r) z = ReduceMin(r) u = "
                     "ReduceMax(r)",
                     {},
                     {"float[1] 100", "float[1] 99", "float[1] 101"}},
                    {"r = RandomNormal<shape=[40000], scale=3.0>() s = Mul(r, r) m = ReduceMean(s) y = Round(m)",
                     {},
                     {"float[1] 9"}},
                    {"y = Bernoulli(a)", {"float[4] 0 1 1 0"}, {"float[4] 0 1 1 0"}},
                    {"y = Multinomial<sample_size=3>(a)", {"float[1,3] -inf 0 -inf"}, {"int32[1,3] 1"}},
                    {"r, k = Dropout<seed=1>(a, b, c) y = Unique(r) m = ReduceMean(r) z = Round(m)",
                     {"float[9000] 3", "float 0.25", "bool 1"},
                     {"float[2] 0 4", "float[1] 3"}},
                });
}

TEST(RandomKernels, RepeatOnlyWithASeed) {
  expect_values({
      {"r = RandomNormal<shape=[2], seed=1.0>() s = RandomNormal<shape=[2], seed=1.0>() y = Equal(r, s)",
       {},
       {"bool[2] 1"}},
      {"r = RandomNormal<shape=[2]>() s = RandomNormal<shape=[2]>() y = Equal(r, s)", {}, {"bool[2] 0"}},
  });
}

TEST(TextKernels, WorkOnCharacters) {
  expect_values(
      {.refusals = 18},
      {
          {"y = StringConcat(a, b)", {"string[2] a b", "string x"}, {"string[2] ax bx"}},
          {R"(y, z = StringSplit<delimiter="-", maxsplit=2>(a))",
           {"string[2] a--b-c d"},
           {"string[2,3] a '' b-c d '' ''", "int64[2] 3 1"}},
          {R"(y = StringNormalizer<case_change_action="UPPER", stopwords=["The"]>(a))",
           {"string[2] the café"},
           {"string[1] CAFÉ"}},
          {R"(y = RegexFullMatch<pattern="(?i)É(?P<rest>[]a])$">(a))", {"string[3] éA É] ea"}, {"bool[3] 1 1 0"}},
          {R"(y = RegexFullMatch<pattern="caf.[[:digit:].]*">(a))",
           {"string[3] café café1.5 cafés"},
           {"bool[3] 1 1 0"}},
          {R"(y = TfIdfVectorizer<mode="TFIDF", weights=[1.0,10.0], min_gram_length=1, max_gram_length=2, max_skip_count=1, ngram_counts=[0,1], ngram_indexes=[1,0], pool_int64s=[5,5,6]>(a))",
           {"int64[4] 5 5 6 7"},
           {"float[2] 20 2"}},
      });
}

TEST(LayerKernels, RefuseBadValues) {
  expect_errors({
      {"y = RNN(a, a, a, , b)", {"float[1,1,1]", "int32[1] 2"}, {"a length is 2, but there are 1 steps"}},
      {"y = RoiAlign(a, b, c)", {"float[1,1,2,2]", "float[1,4]", "int64[1] 1"}, {"a region lies in image 1 of 1"}},
      {"y = MaxUnpool<kernel_shape=[2]>(a, b)", {"float[1,1,1]", "int64[1,1,1] 2"}, {"the index 2 is outside"}},
      {"y = Dropout(a, b, c)", {"float[1]", "float 1", "bool 1"}, {"the ratio is 1"}},
      {R"(y = RegexFullMatch<pattern="(a">(a))", {"string[1] a"}, {"is faulty"}},
  });
}

}  // namespace
}  // namespace nncv::test
