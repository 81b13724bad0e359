// The classifiers and regressors of `ai.onnx.ml`. The specification says little of two classes with one score, so these
// follow ONNX Runtime, for which exporters write them.
#include <cmath>
#include <numbers>

#include "converters/onnx/lower/families.h"
#include "converters/onnx/lower/tree_ensemble.h"
#include "graph/ops/forest.h"
#include "graph/ops/lookup.h"

namespace nncv::onnx {
namespace {

// Winitzki's approximation of the inverse error function, which ONNX's reference and ONNX Runtime both use.
Value probit(Lowering& op, const Value& p) {
  constexpr double a = 0.147;
  const Value x = op.sub(op.mul(p, 2.0), 1.0), log = op.emit("Log", {op.mul(op.sub(1.0, x), op.add(1.0, x))});
  const Value shift = op.add(op.mul(log, 0.5), 2 / (std::numbers::pi * a));
  const Value root = op.emit("Sqrt", {op.sub(op.mul(shift, shift), op.div(log, a))});
  return op.mul(op.emit("Sign", {x}), op.emit("Sqrt", {op.mul(op.sub(root, shift), 2.0)}));
}

Value transformed(Lowering& op, const Value& scores, const std::string& transform) {
  if (transform == "NONE") return scores;
  if (transform == "LOGISTIC") return op.emit("Sigmoid", {scores});
  if (transform == "SOFTMAX") return op.emit("Softmax", {scores});
  if (transform == "PROBIT") return probit(op, scores);
  if (transform != "SOFTMAX_ZERO") fail(code::bad_attribute, "the post_transform \"{}\" is unknown", transform);
  return op.emit("Softmax", {op.where(op.binary("Greater", op.emit("Abs", {scores}), 1e-7), scores, -HUGE_VAL)});
}

std::string transform_of(const Lowering& op) { return op.text("post_transform", "NONE"); }

// A list is one sample.
Value samples_of(Lowering& op) { return op.input(0).rank() == 1 ? op.unsqueeze(op.input(0), {0}) : op.input(0); }

/// The attributes that nothing has read, which then count as read.
Attributes the_rest(const Lowering& op) {
  const Attributes rest = op.unread();
  for (const Attribute& attribute : rest) op.ignore({attribute.name});
  return rest;
}

Value linear_scores(Lowering& op, Reals intercepts, int64_t count) {
  const Reals weights = op.reals("coefficients");
  if (count < 1 || std::ssize(weights) % count != 0)
    fail(code::bad_attribute, "{} coefficients do not form {} rows", weights.size(), count);
  if (intercepts.size() <= 1) intercepts.assign(count, intercepts.empty() ? 0 : intercepts[0]);
  const Value weight = constant(Tensor::of(DType::float32, {count, std::ssize(weights) / count}, weights));
  const Value bias = constant(Tensor::of(DType::float32, {count}, intercepts));
  return op.emit("Gemm", {op.cast(samples_of(op), DType::float32), weight, bias}, {{"transB", 1}});
}

// A number cannot be picked from strings at every opset, but it can be looked up.
void set_label(Lowering& op, const Value& winner, const Tensor& labels) {
  if (labels.dtype() != DType::string) return op.set_output(0, op.emit("Gather", {constant(labels), winner}));
  op.set_output(0, op.emit("LabelEncoder", {winner},
                           {{"keys_tensor", Tensor::list(iota(0, labels.count()))},
                            {"values_tensor", labels},
                            {"default_tensor", Tensor(DType::string, {1})}}));
}

void classify(Lowering& op, const Value& scores, const Tensor& labels) {
  if (scores.dim(1) != labels.count())
    fail(code::bad_attribute, "there are {} scores for {} classes", scores.dim(1), labels.count());
  set_label(op, op.emit("ArgMax", {scores}, {{"axis", 1}, {"keepdims", 0}}), labels);
  op.set_output(1, transformed(op, scores, transform_of(op)));
}

/// The one score is the second class's, which wins above `threshold`. The first class gets what is left of `total`.
void classify_binary(Lowering& op, const Value& score, const Tensor& labels, double threshold, double total) {
  const std::string transform = transform_of(op);
  if (transform != "NONE" && (transform != "LOGISTIC" || total != 0))
    fail(code::unsupported, "the post_transform {} has no agreed meaning for this single score", transform);
  set_label(op, op.cast(op.binary("Greater", op.squeeze(score, {1}), threshold), DType::int64), labels);
  op.set_output(1, transformed(op, op.concat({op.sub(total, score), score}, 1), transform));
}

void linear_regressor(Lowering& op) {
  op.set_output(
      0, transformed(op, linear_scores(op, op.reals("intercepts", {}), op.integer("targets", 1)), transform_of(op)));
}

void linear_classifier(Lowering& op) {
  op.ignore({"multi_class"});
  const Tensor labels = ops::listed_in(op, {"classlabels_strings", "classlabels_ints"});
  const Reals intercepts = op.reals("intercepts", {});
  const Value scores = linear_scores(op, intercepts, intercepts.empty() ? labels.count() : std::ssize(intercepts));
  if (scores.dim(1) == 1 && labels.count() == 2) return classify_binary(op, scores, labels, 0, 1);
  classify(op, scores, labels);
}

// With no support vectors, a machine is a linear model.
Value scores_without_vectors(Lowering& op, int64_t count) {
  op.ignore({"kernel_type", "kernel_params", "support_vectors", "prob_a", "prob_b"});
  return linear_scores(op, first(op.reals("rho"), 1), count);
}

void svm_regressor(Lowering& op) {
  const std::string transform = transform_of(op);
  const bool one_class = op.flag("one_class", false);
  const int64_t count = op.integer("n_supports", 0);
  Value y = count == 0 ? scores_without_vectors(op, 1)
                       : op.emit("SVMRegressor", {op.cast(samples_of(op), DType::float32)},
                                 concat(the_rest(op), {{"n_supports", count}}));
  if (one_class) y = op.where(op.binary("Greater", y, 0.0), 1.0, -1.0);
  op.set_output(0, transformed(op, y, transform));
}

void svm_classifier(Lowering& op) {
  const Ints counts = op.integers("vectors_per_class", {});
  if (all_equal(counts, 0)) {
    const Tensor labels = ops::listed_in(op, {"classlabels_strings", "classlabels_ints"});
    return classify(op, scores_without_vectors(op, labels.count()), labels);
  }
  const std::string transform = transform_of(op);
  const Values results =
      op.emit_many(2, "SVMClassifier", {samples_of(op)}, concat(the_rest(op), {{"vectors_per_class", counts}}));
  op.set_outputs({results[0], transformed(op, results[1], transform)});
}

Attributes forest_of(const Lowering& op) {
  op.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor", "post_transform"});
  return the_rest(op);
}

void tree_regressor(Lowering& op) {
  op.set_output(0,
                transformed(op, op.emit("TreeEnsembleRegressor", {samples_of(op)}, forest_of(op)), transform_of(op)));
}

void tree_classifier(Lowering& op) {
  const Tensor labels = ops::listed_in(op, {"classlabels_strings", "classlabels_int64s"});
  Attributes forest = forest_of(op);
  for (Attribute& attribute : forest)
    if (attribute.name.starts_with("class_")) attribute.name.replace(0, 5, "target");
  // Exporters list the second of two classes' scores alone, and under the first one's id.
  const bool is_binary = labels.count() == 2 && all_equal(op.integers("class_ids"), 0);
  set_attribute(forest, {"n_targets", is_binary ? 1 : labels.count()});
  if (!is_binary) return classify(op, op.emit("TreeEnsembleRegressor", {samples_of(op)}, forest), labels);

  if (ops::forest_numbers(op, "base_values").size() > 1)
    fail(code::unsupported, "two base values have no agreed meaning for a single score");
  const Value score = op.emit("TreeEnsembleRegressor", {samples_of(op)}, forest);
  const auto is_negative = [](double weight) { return weight < 0; };
  const bool is_chance =
      transform_of(op) == "NONE" && std::ranges::none_of(ops::forest_numbers(op, "class_weights"), is_negative);
  classify_binary(op, score, labels, is_chance ? 0.5 : 0, is_chance ? 1 : 0);
}

void tree_ensemble(Lowering& op) {
  const Value x = op.input(0), wide = x.dtype() == DType::float64 ? x : op.cast(x, DType::float32);
  const Value scores = op.emit("TreeEnsembleRegressor", {wide}, concat(as_regressor(op), {{"dtype", wide.dtype()}}));
  const std::string transform =
      numbered(op, "post_transform", 0, {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
  op.set_output(0, op.cast(transformed(op, scores, transform), x.dtype()));
}

}  // namespace

Rules ml_estimators() {
  return {
      {"LinearClassifier", linear_classifier},   {"LinearRegressor", linear_regressor},
      {"SVMClassifier", svm_classifier},         {"SVMRegressor", svm_regressor},
      {"TreeEnsemble", tree_ensemble},           {"TreeEnsembleClassifier", tree_classifier},
      {"TreeEnsembleRegressor", tree_regressor},
  };
}

}  // namespace nncv::onnx
