// Decision trees and support vector machines, from `ai.onnx.ml`. They take a row of features for each sample, and give
// raw scores: a `post_transform` is ops of its own in core.
#include <cmath>

#include "graph/ops/families.h"
#include "graph/ops/forest.h"
#include "graph/ops/lookup.h"

namespace nncv::ops {
namespace {

// ONNX's op gives float32 only. `dtype` lets it stand for a TreeEnsemble of doubles too.
void regress_by_trees(Inference& in) {
  in.one_of("aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"});
  in.set_dtype(0, dtype_numbered(in.integer("dtype")));
  const Forest forest(in);
  int64_t last_feature = 0;
  for (const Forest::Branch& branch : forest.branches) {
    if (branch.test == Forest::Test::leaf) continue;
    if (branch.feature < 0) fail(code::bad_attribute, "a node tests feature {}", branch.feature);
    last_feature = std::max(last_feature, branch.feature);
  }
  in.expect_at_least(in.shape(0, 2)[1], Dim(last_feature) + 1, "the input has {} features, but the trees need {}");
  in.set_shape(0, Shape{in.shape(0)[0], in.integer("n_targets")});
}

Kinks at_thresholds(const Node& node) {
  Reals thresholds;
  for (const Forest::Branch& branch : Forest(AttributeReader(node.attributes)).branches) {
    if (branch.test != Forest::Test::leaf) thresholds.push_back(branch.threshold);
    if (branch.nan_passes) thresholds.push_back(NAN);
  }
  return {kinks::among(node, Tensor::of(DType::float64, {std::ssize(thresholds)}, thresholds))};
}

void expect_length(Inference& in, std::string_view name, const Dim& length) {
  in.expect_equal(std::ssize(in.reals(name)), length, fmt::format("{} has {{}} numbers, but needs {{}}", name));
}

void check_support_vectors(Inference& in, const Dim& count) {
  in.one_of("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  if (in.has("kernel_params")) expect_length(in, "kernel_params", 3);
  in.expect_at_least(count, 1, "there are {} support vectors");
  expect_length(in, "support_vectors", count * in.shape(0, 2)[1]);
}

void regress_by_vectors(Inference& in) {
  expect_length(in, "coefficients", in.integer("n_supports"));
  expect_length(in, "rho", 1);
  check_support_vectors(in, in.integer("n_supports"));
  in.set_shape(0, Shape{in.shape(0)[0], 1});
}

// Each pair of classes has a score, unless these are turned into a probability for each class.
void classify_by_vectors(Inference& in) {
  const Tensor labels = listed_in(in, {"classlabels_strings", "classlabels_ints"});
  in.set_dtype(0, labels.dtype());
  const int64_t classes = labels.count(), pairs = classes * (classes - 1) / 2;
  in.expect_at_least(classes, 2, "there are {} classes");
  const Shape counts = in.sizes(to_shape(in.integers("vectors_per_class")));
  in.expect_equal(std::ssize(counts), classes, "vectors_per_class has {} numbers for {} classes");
  const Dim vectors = std::ranges::fold_left(counts, Dim(0), std::plus{});
  expect_length(in, "coefficients", vectors * (classes - 1));
  expect_length(in, "rho", pairs);
  const bool gives_probabilities = !in.reals("prob_a", {}).empty();
  if (gives_probabilities)
    for (const auto* name : {"prob_a", "prob_b"}) expect_length(in, name, pairs);
  check_support_vectors(in, vectors);
  in.set_shape(0, Shape{in.shape(0)[0]});
  in.set_shape(1, Shape{in.shape(0)[0], gives_probabilities ? classes : std::max(pairs, classes)});
}

}  // namespace

Ops estimators() {
  Attributes trees = {{"aggregate_function", "SUM"}, {"dtype", DType::float32}};
  for (const auto* name : {"base_values", "base_values_as_tensor", "n_targets", "nodes_falsenodeids",
                           "nodes_featureids", "nodes_missing_value_tracks_true", "nodes_modes", "nodes_nodeids",
                           "nodes_treeids", "nodes_truenodeids", "nodes_values", "nodes_values_as_tensor", "target_ids",
                           "target_nodeids", "target_treeids", "target_weights", "target_weights_as_tensor"})
    trees.emplace_back(name);
  const Attributes vectors = {
      {"coefficients"}, {"kernel_params"}, {"kernel_type", "LINEAR"}, {"rho"}, {"support_vectors"}};
  Ops rows = {
      Op{"TreeEnsembleRegressor", "number -> _", regress_by_trees, trees, Trait::approximates}.bending(at_thresholds),
      {"SVMRegressor", "number -> float32", regress_by_vectors, concat(vectors, {{"n_supports"}})},
      {"SVMClassifier", "number -> _ float32", classify_by_vectors,
       concat(vectors, {{"classlabels_ints"}, {"classlabels_strings"}, {"prob_a"}, {"prob_b"}, {"vectors_per_class"}})},
  };
  return declaring(Trait::none, mixes::last_axis, std::move(rows));
}

}  // namespace nncv::ops
