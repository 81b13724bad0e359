#include "converters/onnx/lower/tree_ensemble.h"

#include <cmath>
#include <deque>

#include "graph/ops/forest.h"

namespace nncv::onnx {
namespace {

using ops::Forest;

constexpr int64_t membership_test = 6;

template <class T>
const T& entry(const std::vector<T>& list, int64_t k) {
  if (k < 0 || k >= std::ssize(list))
    fail(code::bad_attribute, "a tree refers to entry {} of a list of {}", k, list.size());
  return list[k];
}

/// Lists the nodes that each root leads to. An inner node keeps its position as its id, leaves are numbered after
/// those, and last come the links of the chains of equalities that stand for tests of membership.
class Unpacker {
 public:
  explicit Unpacker(const AttributeReader& ensemble)
      : tests_(ensemble.tensor("nodes_modes").integers()),
        features_(ensemble.integers("nodes_featureids")),
        nan_passes_(ensemble.integers("nodes_missing_value_tracks_true", Ints(tests_.size()))),
        if_true_(children(ensemble, "nodes_truenodeids", "nodes_trueleafs")),
        if_false_(children(ensemble, "nodes_falsenodeids", "nodes_falseleafs")),
        targets_(ensemble.integers("leaf_targetids")),
        splits_(ensemble.tensor("nodes_splits").reals()),
        weights_(ensemble.tensor("leaf_weights").reals()),
        next_link_(tests_.size() + targets_.size()) {
    const Reals members = ensemble.has("membership_values") ? ensemble.tensor("membership_values").reals() : Reals();
    auto member = members.begin();
    for (int64_t k = 0; k < std::ssize(tests_); ++k) {
      if (tests_[k] != membership_test) continue;
      const auto end = std::find_if(member, members.end(), [](double value) { return std::isnan(value); });
      sets_[k] = member == end ? Reals{NAN} : Reals(member, end);  // Nothing equals NaN.
      member = end == members.end() ? end : end + 1;
    }
  }

  void add_tree(int64_t tree, int64_t root) {
    std::set<int64_t> seen;
    for (std::deque<int64_t> waiting = {root}; !waiting.empty(); waiting.pop_front()) {
      const int64_t id = waiting.front();
      if (!seen.insert(id).second) continue;
      if (id >= std::ssize(tests_)) {
        add_leaf(tree, id);
        continue;
      }
      add_branch(tree, id);
      waiting.insert(waiting.end(), {entry(if_true_, id), entry(if_false_, id)});
    }
  }

  [[nodiscard]] Attributes attributes(DType dtype) const {
    Attributes all = mapped(lists_, [](const auto& list) { return Attribute(list.first, list.second); });
    all.emplace_back("nodes_modes", modes_);
    for (const auto& [name, numbers] : numbers_)
      all.push_back(dtype == DType::float64
                        ? Attribute(name + "_as_tensor", Tensor::of(dtype, {std::ssize(numbers)}, numbers))
                        : Attribute(name, numbers));
    return all;
  }

 private:
  [[nodiscard]] Ints children(const AttributeReader& ensemble, const char* positions, const char* flags) const {
    Ints ids = ensemble.integers(positions);
    const Ints is_leaf = ensemble.integers(flags);
    for (int64_t k = 0; k < std::ssize(ids); ++k)
      if (entry(is_leaf, k) != 0) ids[k] += std::ssize(tests_);
    return ids;
  }

  void add_node(int64_t tree, int64_t id, const Forest::Branch& branch) {
    lists_["nodes_treeids"].push_back(tree);
    lists_["nodes_nodeids"].push_back(id);
    lists_["nodes_featureids"].push_back(branch.feature);
    lists_["nodes_missing_value_tracks_true"].push_back(branch.nan_passes);
    lists_["nodes_truenodeids"].push_back(branch.if_true);
    lists_["nodes_falsenodeids"].push_back(branch.if_false);
    numbers_["nodes_values"].push_back(branch.threshold);
    modes_.emplace_back(Forest::test_names[static_cast<size_t>(branch.test)]);
  }

  void add_leaf(int64_t tree, int64_t id) {
    add_node(tree, id, {Forest::Test::leaf, 0, 0, false});
    lists_["target_treeids"].push_back(tree);
    lists_["target_nodeids"].push_back(id);
    lists_["target_ids"].push_back(entry(targets_, id - std::ssize(tests_)));
    numbers_["target_weights"].push_back(entry(weights_, id - std::ssize(tests_)));
  }

  void add_branch(int64_t tree, int64_t position) {
    const int64_t mode = entry(tests_, position);
    if (mode < 0 || mode > membership_test) fail(code::bad_attribute, "the node mode {} is unknown", mode);
    const auto test = mode == membership_test ? Forest::Test::equal : static_cast<Forest::Test>(mode);
    const Reals thresholds = mode == membership_test ? sets_[position] : Reals{entry(splits_, position)};
    int64_t id = position;
    for (const double& threshold : thresholds) {
      const int64_t next = &threshold == &thresholds.back() ? entry(if_false_, position) : next_link_++;
      add_node(tree, std::exchange(id, next),
               {test, entry(features_, position), threshold, entry(nan_passes_, position) != 0,
                entry(if_true_, position), next});
    }
  }

  Ints tests_, features_, nan_passes_, if_true_, if_false_, targets_;
  Reals splits_, weights_;
  std::map<int64_t, Reals> sets_;
  int64_t next_link_;

  std::map<std::string, Ints> lists_;
  std::map<std::string, Reals> numbers_;
  Texts modes_;
};

}  // namespace

Attributes as_regressor(const AttributeReader& ensemble) {
  ensemble.ignore({"nodes_hitrates"});
  Unpacker unpacker(ensemble);
  int64_t tree = 0;
  for (const int64_t root : ensemble.integers("tree_roots")) unpacker.add_tree(tree++, root);
  return concat(
      unpacker.attributes(ensemble.tensor("nodes_splits").dtype()),
      {ensemble.at("n_targets"),
       {"aggregate_function", numbered(ensemble, "aggregate_function", 1, {"AVERAGE", "SUM", "MIN", "MAX"})}});
}

std::string numbered(const AttributeReader& attributes, std::string_view name, int64_t absent, const Texts& names) {
  const int64_t number = attributes.integer(name, absent);
  if (number < 0 || number >= std::ssize(names)) fail(code::bad_attribute, "the {} {} is unknown", name, number);
  return names[number];
}

}  // namespace nncv::onnx
