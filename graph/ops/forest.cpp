#include "graph/ops/forest.h"

#include <ranges>
#include <unordered_map>

namespace nncv::ops {
namespace {

void expect_lengths(std::string_view family, std::initializer_list<size_t> lengths) {
  if (std::ranges::min(lengths) != std::ranges::max(lengths))
    fail(code::bad_attribute, "the lists {}_* differ in length: {}", family, fmt::join(std::span(lengths), ", "));
}

Forest::Test test_named(const std::string& name) {
  const auto* found = std::ranges::find(Forest::test_names, name);
  if (found == Forest::test_names.end()) fail(code::bad_attribute, "the node mode \"{}\" is unknown", name);
  return static_cast<Forest::Test>(found - Forest::test_names.begin());
}

// Takes away the nodes that none leads to, until only cycles are left.
void refuse_cycles(const std::vector<Forest::Branch>& branches, const Ints& trees) {
  const auto children = [&](int64_t k) {
    return branches[k].test == Forest::Test::leaf ? Ints{} : Ints{branches[k].if_true, branches[k].if_false};
  };
  Ints parents(branches.size()), loose = iota(0, std::ssize(branches));
  for (const int64_t k : loose)
    for (const int64_t child : children(k)) ++parents[child];
  std::erase_if(loose, [&](int64_t k) { return parents[k] > 0; });
  for (size_t next = 0; next < loose.size(); ++next)
    for (const int64_t child : children(loose[next]))
      if (--parents[child] == 0) loose.push_back(child);
  if (loose.size() < branches.size())
    fail(code::cycle, "a path through tree {} never reaches a leaf",
         trees[std::ranges::max_element(parents) - parents.begin()]);
}

}  // namespace

Reals forest_numbers(const AttributeReader& attributes, const std::string& name) {
  const Reals floats = attributes.reals(name, {});
  return attributes.has(name + "_as_tensor") ? attributes.tensor(name + "_as_tensor").reals() : floats;
}

Forest::Forest(const AttributeReader& attributes)
    : targets(attributes.integer("n_targets")), base_values(forest_numbers(attributes, "base_values")) {
  if (targets < 1) fail(code::bad_attribute, "there are {} targets", targets);
  if (!base_values.empty() && std::ssize(base_values) != targets)
    fail(code::bad_attribute, "there are {} base values for {} targets", base_values.size(), targets);

  const auto list = [&](std::string_view name) { return attributes.integers(name, {}); };
  const Ints trees = list("nodes_treeids"), ids = list("nodes_nodeids"), features = list("nodes_featureids");
  const Ints if_true = list("nodes_truenodeids"), if_false = list("nodes_falsenodeids");
  const Texts tests = attributes.texts("nodes_modes");
  const Reals thresholds = forest_numbers(attributes, "nodes_values");
  expect_lengths("nodes", {trees.size(), ids.size(), features.size(), if_true.size(), if_false.size(), tests.size(),
                           thresholds.size()});
  Ints nan_passes = list("nodes_missing_value_tracks_true");
  nan_passes.resize(trees.size());

  // A tree's root is the first of its nodes.
  std::map<int64_t, std::unordered_map<int64_t, int64_t>> positions;
  for (int64_t k = 0; k < std::ssize(trees); ++k) {
    if (!positions.contains(trees[k])) roots.push_back(k);
    positions[trees[k]][ids[k]] = k;
  }
  const auto position = [&](int64_t tree, int64_t id) {
    if (!positions[tree].contains(id)) fail(code::bad_attribute, "tree {} has no node {}", tree, id);
    return positions[tree][id];
  };
  for (size_t k = 0; k < trees.size(); ++k) {
    Branch& branch = branches.emplace_back(test_named(tests[k]), features[k], thresholds[k], nan_passes[k] != 0);
    if (branch.test == Test::leaf) continue;
    branch.if_true = position(trees[k], if_true[k]);
    branch.if_false = position(trees[k], if_false[k]);
  }
  refuse_cycles(branches, trees);

  const Ints voting_trees = list("target_treeids"), leaves = list("target_nodeids"), voted = list("target_ids");
  const Reals weights = forest_numbers(attributes, "target_weights");
  expect_lengths("target", {voting_trees.size(), leaves.size(), voted.size(), weights.size()});
  for (const auto [tree, leaf, target, weight] : std::views::zip(voting_trees, leaves, voted, weights)) {
    if (target < 0 || target >= targets) fail(code::bad_attribute, "a leaf votes for target {} of {}", target, targets);
    branches[position(tree, leaf)].votes.emplace_back(target, weight);
  }
}

}  // namespace nncv::ops
