#include "graph/ops/forest.h"

#include "passes/decompose/on_request.h"

namespace nncv::decompose {
namespace {

using ops::Forest;

/// The greatest float that is not above it, with which every float compares alike, but for being equal.
double float_below(double threshold) {
  const auto near = static_cast<float>(threshold);
  return near <= threshold ? near : std::nextafter(near, -HUGE_VALF);
}

/// Where a feature goes that is below the threshold, at it, above it, and NaN. A leaf leads to itself.
Ints successors(const Forest::Branch& branch, int64_t position) {
  // In the order of `Forest::Test`.
  constexpr std::array<std::string_view, 6> passing = {"yynn", "ynnn", "nyyn", "nnyn", "nynn", "ynyy"};
  if (branch.test == Forest::Test::leaf) return Ints(4, position);
  std::string outcomes(passing[std::to_underlying(branch.test)]);
  if (float_below(branch.threshold) != branch.threshold) outcomes[1] = outcomes[0];
  if (branch.nan_passes) outcomes[3] = 'y';
  return mapped(outcomes, [&](char passes) { return passes == 'y' ? branch.if_true : branch.if_false; });
}

int64_t depth_of(const Forest& trees) {
  std::set<int64_t> level(trees.roots.begin(), trees.roots.end());
  for (int64_t depth = 0;; ++depth) {
    for (const int64_t k : std::exchange(level, {}))
      if (trees.branches[k].test != Forest::Test::leaf)
        level.insert({trees.branches[k].if_true, trees.branches[k].if_false});
    if (level.empty()) return depth;
  }
}

}  // namespace

bool forest(Lowering& op) {
  if (op.node().op != "TreeEnsembleRegressor" || op.input(0).dtype() != DType::float32 ||
      op.node().outputs[0].dtype() != DType::float32)
    return false;
  const AttributeReader attributes(op.node().attributes);
  if (attributes.text("aggregate_function").starts_with('M')) return false;
  for (const Attribute& attribute : op.node().attributes) op.ignore({attribute.name});
  const Forest trees(attributes);
  const int64_t count = std::ssize(trees.branches);
  Ints features, next;
  Reals thresholds, votes(count * trees.targets);
  for (const auto [k, branch] : std::views::enumerate(trees.branches)) {
    features.push_back(branch.test == Forest::Test::leaf ? 0 : branch.feature);
    thresholds.push_back(float_below(branch.threshold));
    next = concat(std::move(next), successors(branch, k));
    for (const auto [target, weight] : branch.votes) votes[(k * trees.targets) + target] += weight;
  }
  const auto table = [](DType dtype, const auto& items) {
    return constant(Tensor::of(dtype, {std::ssize(items)}, items));
  };
  const Value x = op.input(0), feature_table = table(DType::int32, features),
              threshold_table = table(DType::float32, thresholds), next_table = table(DType::int32, next);

  Value places = op.expand(table(DType::int32, trees.roots), {x.dim(0), std::ssize(trees.roots)});
  for (int64_t left = depth_of(trees); left > 0; --left) {
    const Value seen = op.gather_elements(x, op.gather(feature_table, places, 0), 1),
                bound = op.gather(threshold_table, places, 0);
    Value outcome = scalar(DType::int32, 3);
    for (const auto [k, test] : std::views::enumerate(std::array{"Less", "Equal", "Greater"}))
      outcome = op.where(op.binary(test, seen, bound), static_cast<double>(k), outcome);
    places = op.gather(next_table, op.add(op.mul(places, 4.0), outcome), 0);
  }
  const Value cast_votes = op.gather(constant(Tensor::of(DType::float32, {count, trees.targets}, votes)), places, 0);
  const Value scores =
      op.reduce(attributes.text("aggregate_function") == "SUM" ? "ReduceSum" : "ReduceMean", cast_votes, {1}, false);
  op.set_output(0, trees.base_values.empty() ? scores : op.add(scores, table(DType::float32, trees.base_values)));
  return true;
}

}  // namespace nncv::decompose
