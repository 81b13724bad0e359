// Makes up the inputs of a model that the user does not give.
#pragma once

#include "inputs/inputs.h"
#include "validators/probes/recipes.h"
#include "validators/probes/sizes.h"

namespace nncv {

/// What one probe is to be like.
struct ProbePlan {
  Bindings sizes;
  /// Each input gets any recipe if there is none.
  std::optional<Recipe> recipe;
};

struct Probe {
  Data inputs;
  /// As in "signed values, with N=3".
  std::string description;
  bool is_ordinary;
};

/// Makes seeded probes for a core graph. Their sizes meet its constraints, and their integers stay within its tables.
class Prober {
 public:
  /// `stated` is as for a `SizeChooser`.
  Prober(Graph graph, GivenInputs given, uint64_t seed, const Bindings& stated = {});

  /// Also aims at the thresholds and bounds of another graph, whose inputs stand in the same order.
  void aim_at(const Graph& rival);

  [[nodiscard]] const Values& inputs() const { return graph_.inputs; }
  [[nodiscard]] bool has_freedom() const { return !open_inputs(given_).empty(); }
  [[nodiscard]] const SizeChooser& chooser() const { return chooser_; }
  /// A batch of 2, and about 32 for the other axes, no two alike.
  [[nodiscard]] const Bindings& usual_sizes() const { return usual_; }
  void set_usual_sizes(Bindings sizes) { usual_ = std::move(sizes); }

  /// Every recipe and every kind of size, the most telling first. None takes more work than `most_work`, unless the
  /// usual sizes do. An empty batch is tried only on request.
  [[nodiscard]] std::vector<ProbePlan> standard_plans(double most_work, bool with_empty_batch) const;
  /// Other sizes, for a model that does not run on the usual ones.
  [[nodiscard]] std::vector<Bindings> fallback_sizes() const;
  /// The largest batch, or else the longest axes, for about this much work.
  [[nodiscard]] Bindings sizes_for_work(double work) const;
  /// How many times more elements the inputs have than at the usual sizes, and at least 1.
  [[nodiscard]] double growth_to(const Bindings& sizes) const;

  /// Gives other values at each call. Nothing if caution would make no difference.
  std::optional<Probe> make(const ProbePlan& plan, Caution caution = Caution::none);

 private:
  [[nodiscard]] Bindings in_rivals_symbols(const Bindings& sizes) const;
  [[nodiscard]] std::vector<Bindings> large_sizes() const;
  [[nodiscard]] double work_at(const Bindings& sizes) const;
  const std::vector<Domain>& domains_at(const Bindings& sizes);

  Graph graph_;
  GivenInputs given_;
  std::mt19937_64 engine_;
  SizeChooser chooser_;
  Bindings usual_;
  const Graph* rival_ = nullptr;
  /// The rival's symbols in the graph's own.
  Bindings rivals_sizes_;
  std::vector<std::pair<Bindings, std::vector<Domain>>> domains_;
};

/// What a model's symbols stand for, where their stored names are sums or products of others.
Bindings stated_sizes(const Model& model);

/// One set of inputs as `run --random` and `bench` take them: a batch of 2 and 32 for other axes where the graph
/// allows, and floats between 0 and 1.
Data random_inputs(const Graph& graph, GivenInputs given, uint64_t seed, const Bindings& stated = {});

}  // namespace nncv
