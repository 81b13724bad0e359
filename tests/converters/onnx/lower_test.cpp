#include <gtest/gtest.h>

#include "tests/support/op_tables.h"

namespace nncv::test {
namespace {

TEST(OnnxLowering, KeepsOlderMeanings) {
  expect_values(
      {.refusals = 2},
      {
          {"y = Add<broadcast=1, axis=0>(a, b)", {"float[2,2]", "float[2] 10 20"}, {"float[2,2] 10 11 22 23"}, 6},
          {"y = Softmax(a)", {"float[1,2,2] 3"}, {"float[1,2,2] 0.25"}, 11},
          {"y = Clip<min=1.0>(a) z = Slice<starts=[1], ends=[2]>(a) u = Unsqueeze<axes=[0]>(a)",
           {"float[3]"},
           {"float[3] 1 1 2", "float[1] 1", "float[1,3]"},
           9},
          {"y = PRelu(a, b)", {"float[1,2,2] -1", "float[2] 2 3"}, {"float[1,2,2] -2 -2 -3 -3"}, 6},
          {R"(y = Upsample<scales=[2.0], mode="linear">(a))", {"float[2] 0 4"}, {"float[4] 0 2 4 4"}, 7},
          {"y = GroupNormalization<num_groups=1>(a, b, b)",
           {"float[1,2,1] 1 7", "float[1] 2"},
           {"float[1,2,1] 0 4"},
           18},
          {"y = RoiAlign<sampling_ratio=1>(a, b, c)",
           {"float[1,1,2,2]", "float[1,4] 0 0 2 2", "int64[1] 0"},
           {"float[1,1,1,1] 3"},
           10},
          {R"(y = GridSample<mode="bilinear">(a, b))",
           {"float[1,1,1,2] 2 4", "float[1,1,1,2] 0"},
           {"float[1,1,1,1] 3"},
           16},
          {"y = DFT(a)", {"float[1,2,1,1] 1 2"}, {"float[1,2,1,2] 3 0 -1 0"}, 17},
          {"y = RNN<output_sequence=1, hidden_size=1>(a, a, a)", {"float[1,1,1] 1"}, {"float[1,1,1,1] 0.761594"}, 6},
          {"y, z = Dropout<ratio=0.5>(a)", {"float[2]"}, {"float[2]", "float[2] 1"}, 7},
          {"y = ImageScaler<scale=2.0, bias=[1.0]>(a) z = Affine<alpha=3.0, beta=1.0>(a)",
           {"float[1,1,1,2]"},
           {"float[1,1,1,2] 1 3", "float[1,1,1,2] 1 4"},
           8},
      });
}

TEST(OnnxLowering, ExpandsStandardFunctions) {
  expect_values(
      {.refusals = 4},
      {
          {"y = HannWindow(a)", {"int64 4"}, {"float[4] 0 0.5 1 0.5"}},
          {"y = SoftmaxCrossEntropyLoss(a, b)", {"float[1,2] 0", "int64[1] 1"}, {"float 0.693147"}},
          {"y = Attention(a, b, c)",
           {"float[1,1,1,1] 0", "float[1,1,2,1]", "float[1,1,2,1] 2 4"},
           {"float[1,1,1,1] 3"}},
          {"s = SplitToSequence(a) t = SequenceMap(s) <body = g(float[1] x) => (float[1] r) { r = Add(x, b) }> y = "
           "ConcatFromSequence<axis=0>(t)",
           {"float[2]", "float 10"},
           {"float[2] 10 11"}},
          {"y = ai.onnx.preview.FlexAttention(a, b, b) <prob_mod = g(float[1,1,1,2] p) => (float[1,1,1,2] r) { r = "
           "Mul(p, "
           "c) }>",
           {"float[1,1,1,1] 0", "float[1,1,2,1] 2 4", "float 10"},
           {"float[1,1,1,1] 30"}},
      });
}

TEST(OnnxLowering, SeesTheItemsOfListedSequences) {
  expect_types({
      {"float[N,5] a",
       "p = Constant<value_ints=[2,3]>() k = Constant<value_int=-1>() s = SplitToSequence<axis=1>(a, p) y = "
       "SequenceAt(s, k)",
       "float32[N, 3]"},
      {"float[N] a, float[M] b", "s = SequenceConstruct(a) t = SequenceInsert(s, b) y = ConcatFromSequence<axis=0>(t)",
       "float32[M+N]"},
  });
}

TEST(OnnxLowering, ReadsListedItemsDirectly) {
  expect_values({
      {"s = SplitToSequence(a, b) t = SequenceInsert(s, a, c) y = SequenceAt(t, c) z = SequenceLength(t) u = "
       "ConcatFromSequence<axis=0>(t)",
       {"float[3]", "const int64 2", "const int64 -1"},
       {"float[1] 2", "int64 3", "float[6] 0 1 0 1 2 2"}},
      {"s = SplitToSequence<keepdims=0>(a) y = ConcatFromSequence<axis=-1, new_axis=1>(s)",
       {"float[2,2]"},
       {"float[2,2] 0 2 1 3"}},
  });
}

TEST(MlLowering, PreparesFeatures) {
  expect_values(
      {.refusals = 1},
      {
          {"y = ai.onnx.ml.ArrayFeatureExtractor(a, b)", {"float[3]", "int64[2] 2 0"}, {"float[1,2] 2 0"}},
          {"y = ai.onnx.ml.Binarizer<threshold=1.0>(a) z = ai.onnx.ml.Scaler<offset=[1.0], scale=[2.0]>(a)",
           {"float[3]"},
           {"float[3] 0 0 1", "float[3] -2 0 2"}},
          {"y = ai.onnx.ml.FeatureVectorizer<inputdimensions=[1,3]>(a, a)", {"float[1,2] 5 6"}, {"float[1,4] 5 5 6 0"}},
          {"y = ai.onnx.ml.Imputer<imputed_value_floats=[7.0,8.0], replaced_value_float=nan>(a)",
           {"float[1,2] 1 nan"},
           {"float[1,2] 1 8"}},
          {R"(y = ai.onnx.ml.Normalizer<norm="L1">(a))", {"float[2,2] 1 -3 0 0"}, {"float[2,2] 0.25 -0.75 0 0"}},
          {R"(y = ai.onnx.ml.OneHotEncoder<cats_strings=["p","q"]>(a))", {"string[2] q r"}, {"float[2,2] 0 1 0 0"}},
          {R"(y = ai.onnx.ml.CategoryMapper<cats_strings=["p","q"], cats_int64s=[4,5]>(a))",
           {"int64[2] 5 6"},
           {"string[2] q _Unused"}},
          {"y = ai.onnx.ml.LabelEncoder<keys_floats=[1.5,nan], values_int64s=[4,5]>(a)",
           {"float[3] nan 1.5 2"},
           {"int64[3] 5 4 -1"}},
          {R"(y = ai.onnx.ml.LabelEncoder<classes_strings=["p","q"]>(a))", {"string[2] q r"}, {"int64[2] 1 -1"}, 9, 1},
      });
}

TEST(MlLowering, ScoresLinearModelsAndMachines) {
  expect_values(
      {.refusals = 1},
      {
          {"y = ai.onnx.ml.LinearRegressor<coefficients=[1.0,10.0], intercepts=[0.5]>(a)",
           {"float[1,2] 2 3"},
           {"float[1,1] 32.5"}},
          {R"(y = ai.onnx.ml.LinearRegressor<coefficients=[1.0], post_transform="PROBIT">(a))",
           {"float[2,1] 0.5 0.75"},
           {"float[2,1] 0 0.6745"}},
          {R"(y = ai.onnx.ml.LinearRegressor<coefficients=[1.0,0.0,1.0], targets=3, post_transform="SOFTMAX_ZERO">(a))",
           {"float[1,1] 2"},
           {"float[1,3] 0.5 0 0.5"}},
          {R"(y, z = ai.onnx.ml.LinearClassifier<coefficients=[1.0,2.0], intercepts=[0.0,0.0], classlabels_strings=["p","q"], post_transform="SOFTMAX">(a))",
           {"float[1,1] 1"},
           {"string[1] q", "float[1,2] 0.268941 0.731059"}},
          {R"(y = ai.onnx.ml.SVMRegressor<kernel_type="RBF", kernel_params=[1.0,0.0,0.0], n_supports=2, support_vectors=[0.0,1.0], coefficients=[1.0,10.0], rho=[0.5]>(a))",
           {"float[1,1] 0"},
           {"float[1,1] 5.178794"}},
          {"y, z = ai.onnx.ml.SVMClassifier<vectors_per_class=[1,1], support_vectors=[1.0,3.0], "
           "coefficients=[1.0,-1.0], "
           "rho=[4.0], classlabels_ints=[7,8]>(a)",
           {"float[2,1] 1 3"},
           {"int64[2] 7 8", "float[2,2] -2 2 2 -2"}},
      });
}

TEST(MlLowering, WalksTrees) {
  expect_values({
      {R"(y = ai.onnx.ml.TreeEnsembleRegressor<n_targets=1, base_values=[0.5], nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[0,0,0], nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[1.0,0.0,0.0], nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0], nodes_missing_value_tracks_true=[1,0,0], target_treeids=[0,0], target_nodeids=[1,2], target_ids=[0,0], target_weights=[10.0,20.0]>(a))",
       {"float[3,1] 1 2 nan"},
       {"float[3,1] 10.5 20.5 10.5"}},
      {R"(y, z = ai.onnx.ml.TreeEnsembleClassifier<classlabels_int64s=[7,8], nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[0,0,0], nodes_modes=["BRANCH_LT","LEAF","LEAF"], nodes_values=[1.0,0.0,0.0], nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0], class_treeids=[0,0], class_nodeids=[1,2], class_ids=[0,0], class_weights=[0.25,0.75]>(a))",
       {"float[2,1]"},
       {"int64[2] 7 8", "float[2,2] 0.75 0.25 0.25 0.75"}},
      {"y = ai.onnx.ml.TreeEnsemble<n_targets=1, tree_roots=[0], nodes_modes=uint8[1]{6}, nodes_featureids=[0], "
       "nodes_splits=float[1]{0}, membership_values=float[3]{1,3,nan}, nodes_truenodeids=[0], nodes_trueleafs=[1], "
       "nodes_falsenodeids=[1], nodes_falseleafs=[1], leaf_targetids=[0,0], leaf_weights=float[2]{10,20}>(a)",
       {"float[4,1]"},
       {"float[4,1] 20 10 20 10"},
       27,
       5},
  });
}

TEST(MlLowering, RefusesBadValues) {
  expect_errors({
      {"y = ai.onnx.ml.OneHotEncoder<cats_int64s=[4], zeros=0>(a)", {"int64[1] 5"}, {"is outside an axis"}},
      {R"(y = ai.onnx.ml.TreeEnsembleRegressor<n_targets=1, nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0], nodes_modes=["BRANCH_LT"], nodes_values=[0.0], nodes_truenodeids=[0], nodes_falsenodeids=[0]>(a))",
       {"float[1,1]"},
       {"never reaches a leaf"}},
  });
}

}  // namespace
}  // namespace nncv::test
