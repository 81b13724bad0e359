#include <cmath>

#include "graph/ops/forest.h"
#include "graph/ops/lookup.h"
#include "reference/families.h"

namespace nncv::reference {
namespace {

using ops::Forest;

std::vector<Reals> rows_of(const Reals& table, int64_t count) {
  const int64_t width = count == 0 ? 0 : std::ssize(table) / count;
  return mapped(iota(0, count),
                [&](int64_t row) { return Reals(table.begin() + (row * width), table.begin() + ((row + 1) * width)); });
}

std::vector<Reals> samples_of(const Call& call) { return rows_of(call.input(0).reals(), call.input(0).extents()[0]); }

bool passes(const Forest::Branch& branch, double x) {
  if (std::isnan(x)) return branch.nan_passes;
  switch (branch.test) {
    case Forest::Test::at_most: return x <= branch.threshold;
    case Forest::Test::less: return x < branch.threshold;
    case Forest::Test::at_least: return x >= branch.threshold;
    case Forest::Test::greater: return x > branch.threshold;
    case Forest::Test::equal: return x == branch.threshold;
    default: return x != branch.threshold;
  }
}

const Forest::Branch& leaf_for(const Reals& sample, const Forest& forest, int64_t at) {
  for (size_t depth = 0; depth < forest.branches.size(); ++depth) {
    const Forest::Branch& branch = forest.branches[at];
    if (branch.test == Forest::Test::leaf) return branch;
    at = passes(branch, sample[branch.feature]) ? branch.if_true : branch.if_false;
  }
  fail(code::cycle, "a path through a tree never reaches a leaf");
}

void regress_by_trees(Call& call) {
  const Forest forest(call);
  const std::string aggregate = call.text("aggregate_function");
  std::function<double(double, double)> combine = std::plus<double>{};
  // Runtimes add floats as floats, and that decides between classes whose votes tie.
  if (call.input(0).dtype() != DType::float64) combine = std::plus<float>{};
  if (aggregate == "MIN") combine = lesser_of;
  if (aggregate == "MAX") combine = greater_of;
  const double divisor = aggregate == "AVERAGE" ? forest.roots.size() : 1;

  Reals y;
  for (const Reals& sample : samples_of(call)) {
    std::vector<std::optional<double>> scores(forest.targets);
    for (const int64_t root : forest.roots)
      for (const auto [target, weight] : leaf_for(sample, forest, root).votes)
        scores[target] = scores[target] ? combine(*scores[target], weight) : weight;
    for (size_t k = 0; k < scores.size(); ++k)
      y.push_back((forest.base_values.empty() ? 0 : forest.base_values[k]) + (scores[k].value_or(0) / divisor));
  }
  call.set_values(0, y);
}

double dot(const Reals& a, const Reals& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// For each sample, the kernel function of it and each support vector.
std::vector<Reals> similarities(const Call& call, int64_t vector_count) {
  const std::string kernel = call.text("kernel_type");
  const Reals parameters = call.reals("kernel_params", {0, 0, 0});
  const double gamma = parameters[0], offset = parameters[1], degree = parameters[2];
  const auto similarity = [&](const Reals& a, Reals b) {
    if (kernel == "LINEAR") return dot(a, b);
    if (kernel == "POLY") return std::pow((gamma * dot(a, b)) + offset, degree);
    if (kernel == "SIGMOID") return std::tanh((gamma * dot(a, b)) + offset);
    std::ranges::transform(a, b, b.begin(), std::minus{});
    return std::exp(-gamma * dot(b, b));
  };
  const std::vector<Reals> vectors = rows_of(call.reals("support_vectors"), vector_count);
  return mapped(samples_of(call), [&](const Reals& sample) {
    return mapped(vectors, [&](const Reals& vector) { return similarity(sample, vector); });
  });
}

void regress_by_vectors(Call& call) {
  const Reals coefficients = call.reals("coefficients");
  call.set_values(0, mapped(similarities(call, call.integer("n_supports")),
                            [&](const Reals& row) { return dot(row, coefficients) + call.reals("rho")[0]; }));
}

/// A contest between two classes, which the first wins with a positive score.
struct Duel {
  int64_t first, second;
  double score;
};

/// The class probabilities that fit the duels' best, by Wu, Lin and Weng's iteration. It stops where LIBSVM's does.
Reals coupled(const std::vector<Duel>& duels, int64_t classes, const Reals& slopes, const Reals& shifts) {
  std::vector<Reals> q(classes, Reals(classes));
  for (size_t k = 0; k < duels.size(); ++k) {
    const auto [i, j, score] = duels[k];
    const double wins = std::clamp(1 / (1 + std::exp((score * slopes[k]) + shifts[k])), 1e-7, 1 - 1e-7);
    q[i][i] += (1 - wins) * (1 - wins);
    q[j][j] += wins * wins;
    q[i][j] = q[j][i] = -wins * (1 - wins);
  }
  Reals p(classes, 1.0 / classes);
  const auto residual = [&](int64_t k) {
    return dot(p, mapped(q, [&](const Reals& row) { return dot(row, p); })) - dot(q[k], p);
  };
  const auto is_settled = [&](int64_t k) { return std::abs(residual(k)) < 0.005 / classes; };
  for (int round = 0; round < 100 && !std::ranges::all_of(iota(0, classes), is_settled); ++round) {
    for (int64_t k = 0; k < classes; ++k) {
      const double step = residual(k) / q[k][k];
      p[k] += step;
      for (double& share : p) share /= 1 + step;
    }
  }
  return p;
}

// The vectors of each class have a row of coefficients against each other class.
std::vector<Duel> duels_of(const Reals& similarity, const Ints& counts, const Reals& coefficients, const Reals& rho) {
  const auto support = [&](int64_t of, int64_t against) {
    const int64_t start = std::ranges::fold_left(first(counts, of), 0, std::plus{});
    const int64_t row = (against > of ? against - 1 : against) * std::ssize(similarity);
    double sum = 0;
    for (int64_t k = start; k < start + counts[of]; ++k) sum += coefficients[row + k] * similarity[k];
    return sum;
  };
  std::vector<Duel> duels;
  for (int64_t i = 0; i < std::ssize(counts); ++i)
    for (int64_t j = i + 1; j < std::ssize(counts); ++j)
      duels.emplace_back(i, j, support(i, j) + support(j, i) + rho[duels.size()]);
  return duels;
}

void classify_by_vectors(Call& call) {
  const Ints counts = call.integers("vectors_per_class");
  const Reals coefficients = call.reals("coefficients"), rho = call.reals("rho"), slopes = call.reals("prob_a", {});
  Ints winners;
  Reals all_scores;
  for (const Reals& similarity : similarities(call, std::ranges::fold_left(counts, 0, std::plus{}))) {
    const std::vector<Duel> duels = duels_of(similarity, counts, coefficients, rho);
    Ints wins(counts.size());
    for (const Duel& duel : duels) ++wins[duel.score > 0 ? duel.first : duel.second];
    winners.push_back(std::ranges::max_element(wins) - wins.begin());

    Reals scores = mapped(duels, &Duel::score);
    if (scores.size() == 1) scores = {-scores[0], scores[0]};
    if (!slopes.empty()) scores = coupled(duels, std::ssize(counts), slopes, call.reals("prob_b"));
    std::ranges::copy(scores, std::back_inserter(all_scores));
  }
  call.set_output(0, ops::listed_in(call, {"classlabels_strings", "classlabels_ints"}).take(call.extents(), winners));
  call.set_values(1, all_scores);
}

}  // namespace

Kernels estimators() {
  return {
      {"TreeEnsembleRegressor", regress_by_trees},
      {"SVMRegressor", regress_by_vectors},
      {"SVMClassifier", classify_by_vectors},
  };
}

}  // namespace nncv::reference
