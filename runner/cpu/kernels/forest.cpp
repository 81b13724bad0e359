// Tree ensembles. Several paths are followed at once and with no branches, so that their waits for memory overlap.
#include "graph/ops/forest.h"

#include <cmath>

#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {
namespace {

using ops::Forest;

/// A branch in a quarter of a cache line. A leaf leads to itself.
struct Fork {
  /// Where to go from a value that is NaN, above, below or at the threshold: a bit for each, which picks from `next`.
  static constexpr std::array<uint32_t, 7> ways_by_test = {0b1100, 0b0100, 0b1010, 0b0010, 0b1000, 0b0110, 0};

  Fork(const Forest::Branch& branch, int64_t position) : threshold(static_cast<float>(branch.threshold)) {
    const bool is_leaf = branch.test == Forest::Test::leaf;
    feature = is_leaf ? 0 : branch.feature;
    next = {static_cast<int32_t>(is_leaf ? position : branch.if_false),
            static_cast<int32_t>(is_leaf ? position : branch.if_true)};
    uint32_t bits = ways_by_test[std::to_underlying(branch.test)] | (branch.nan_passes ? 1 : 0);
    // A value at a rounded threshold lies beside the true one.
    if (threshold != branch.threshold)
      bits = (bits & 0b0111) | ((bits << (threshold > branch.threshold ? 2 : 1)) & 0b1000);
    ways = bits;
  }

  [[nodiscard]] int32_t follow(const float* sample) const {
    const float x = sample[feature];
    return next[(ways >> ((x >= threshold ? 1 : 0) + (x <= threshold ? 2 : 0))) & 1];
  }

  float threshold;
  uint32_t ways : 4, feature : 28;
  std::array<int32_t, 2> next{};
};

/// Whether no branch is reached twice, so that every path ends.
bool has_only_trees(const Forest& forest) {
  std::vector<bool> is_reached(forest.branches.size());
  for (Ints open = forest.roots; !open.empty();) {
    const int64_t at = open.back();
    open.pop_back();
    const Forest::Branch& branch = forest.branches[at];
    if (branch.test == Forest::Test::leaf) continue;
    if (is_reached[at] || std::isnan(branch.threshold)) return false;
    is_reached[at] = true;
    open.insert(open.end(), {branch.if_true, branch.if_false});
  }
  return true;
}

class Trees {
 public:
  static constexpr int64_t most_samples = 64;

  Trees(const Forest& forest, bool averages)
      : roots_(forest.roots),
        targets_(forest.targets),
        base_values_(forest.base_values),
        divisor_(averages ? static_cast<double>(roots_.size()) : 1) {
    base_values_.resize(targets_);
    for (const Forest::Branch& branch : forest.branches) {
      forks_.emplace_back(branch, std::ssize(forks_));
      for (const auto [target, weight] : branch.votes) votes_.emplace_back(target, weight);
      vote_starts_.push_back(static_cast<int32_t>(votes_.size()));
    }
  }

  /// Each sample's votes are added in the order of the trees, as the reference does: that decides ties.
  void score(const float* x, int64_t features, int64_t samples, float* y) const {
    constexpr int64_t paths = 8;
    std::fill_n(y, samples * targets_, 0);
    for (int64_t left = samples * std::ssize(roots_), tree = 0, sample = 0; left > 0; left -= paths) {
      std::array<int32_t, paths> places{};
      std::array<const float*, paths> rows{};
      std::array<float*, paths> scores{};
      for (int64_t k = 0; k < paths; ++k) {
        places[k] = static_cast<int32_t>(roots_[tree]);
        rows[k] = x + (sample * features);
        scores[k] = y + (sample * targets_);
        if (k + 1 < left && ++sample == samples) std::tie(tree, sample) = std::pair(tree + 1, 0);
      }
      for (int32_t moved = 1; moved != 0;) {
        moved = 0;
        _Pragma("GCC unroll 8") for (int64_t k = 0; k < paths; ++k) {
          const int32_t next = forks_[places[k]].follow(rows[k]);
          moved |= std::exchange(places[k], next) ^ next;
        }
      }
      for (int64_t k = 0; k < std::min(paths, left); ++k)
        for (int32_t vote = vote_starts_[places[k]]; vote < vote_starts_[places[k] + 1]; ++vote)
          scores[k][votes_[vote].target] += votes_[vote].weight;
    }
    for (int64_t k = 0; k < samples * targets_; ++k)
      y[k] = static_cast<float>(base_values_[k % targets_] + (y[k] / divisor_));
  }

  [[nodiscard]] int64_t cost() const { return 32 * std::ssize(roots_); }

 private:
  struct Vote {
    int32_t target;
    float weight;
  };

  Ints roots_;
  int64_t targets_;
  Reals base_values_;
  double divisor_;
  std::vector<Fork> forks_;
  std::vector<Vote> votes_;
  std::vector<int32_t> vote_starts_ = {0};
};

bool regress_by_trees(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const std::string aggregate = attributes.text("aggregate_function");
  const Forest forest(attributes);
  if ((aggregate != "SUM" && aggregate != "AVERAGE") || !has_only_trees(forest)) return false;

  const View x = compiler.dense(node.inputs[0]), y = compiler.output(node.outputs[0]);
  compiler.add_step("trees", {x, y}, [x, y, trees = Trees(forest, aggregate == "AVERAGE")] {
    parallel_for(x.extents[0], trees.cost(), [&](int64_t begin, int64_t end) {
      for (; begin < end; begin += Trees::most_samples)
        trees.score(x.data() + (begin * x.strides[0]), x.strides[0], std::min(end - begin, Trees::most_samples),
                    y.data() + (begin * y.strides[0]));
    });
  });
  return true;
}

}  // namespace

Kernels forest() {
  return {
      {"TreeEnsembleRegressor", regress_by_trees},
  };
}

}  // namespace nncv::cpu
