// The equivalence checker, which `convert`, `diff` and `check --run` share.
#pragma once

#include "validators/earned.h"
#include "validators/probes/prober.h"
#include "validators/verify/evidence.h"
#include "validators/verify/subject.h"
#include "validators/verify/verdict.h"

namespace nncv {

/// One side of a comparison.
struct Contender {
  using Run = std::function<Data(const Data& inputs)>;
  /// As in "the source".
  std::string name;
  /// Null for a program that nncv cannot look into, which `through` then runs.
  Subject* subject;
  /// Makes the side's outputs from runs of its subject, where they are not just those of one run.
  std::function<Data(const Data& inputs, const Run& run)> through = {};
};

/// How long to go on, in the units of `work_of`.
struct Effort {
  /// This many standard probes are run whatever they take.
  int least_probes;
  double standard_work, search_work;
  /// The search makes this many probes in any case. While something is still not reached, it goes on until so many in
  /// a row have reached nothing new.
  int least_search, patience;
  bool tries_empty_batch;
};

/// Runs two models on the same inputs until they differ, or until it has done enough. An input counts only if the first
/// model runs on it. If the second then does not, that is a difference.
class Checker {
 public:
  /// `outputs` are the first model's, in the order in which both sides give theirs.
  Checker(Contender first, Contender second, const Values& outputs, const Tolerance& tolerance, Contrast contrast);

  /// A fault of the first model is thrown, since these are the user's own.
  void try_given(const Data& inputs, int64_t records = 0);
  /// A probe that has counted in another comparison with the same first model.
  void try_again(const Probe& probe);
  void try_probes(Prober& prober, const Effort& effort);

  /// It hears of each set of inputs that counts.
  std::function<void(const Probe&)> listener;

  /// Whether the second model has failed on some input.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] Verdict verdict();

 private:
  /// Says whether the first model ran.
  bool try_plan(Prober& prober, const ProbePlan& plan);
  void try_standard_plans(Prober& prober, const Effort& effort);
  void search(Prober& prober, const Effort& effort);
  void judge(const Probe& probe, const Data& expected);
  void note_failure(const Probe& probe, const Error& error);
  [[nodiscard]] Data held_by_both(Data inputs) const;
  [[nodiscard]] double work() const;
  /// The kinks that are reached, and the outputs that vary, of how many.
  [[nodiscard]] std::pair<int64_t, int64_t> progress() const;
  void weigh_evidence();
  [[nodiscard]] std::string basis() const;

  std::array<Contender, 2> sides_;
  Values outputs_;
  Tolerance tolerance_;
  Contrast contrast_;
  std::vector<Evidence> evidence_;
  Verdict verdict_;
  /// Why the first probe that did not count did not.
  std::optional<Diagnostic> first_obstacle_;
  bool has_failed_ = false;
  int64_t probes_ = 0, given_runs_ = 0, records_ = 0;
  /// The most work that a run of the first model has taken, or may take before any has ended.
  double longest_run_ = HUGE_VAL;
  std::vector<Bindings> sizes_run_, sizes_failed_;
};

}  // namespace nncv
