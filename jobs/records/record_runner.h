#pragma once

#include "inputs/inputs.h"
#include "inputs/records/samples.h"
#include "jobs/model_runner.h"
#include "jobs/records/carried_state.h"
#include "jobs/records/output_fields.h"
#include "validators/earned.h"

namespace nncv {

/// Gives each record the result that it would get alone. Records share a batch only where the graph shows that samples
/// stay apart, and the first batch bears that out.
class RecordRunner {
 public:
  /// `given` has the inputs that no record gives. The model and the state must outlive this.
  RecordRunner(const Model& model, const std::optional<Graph>& graph, GivenInputs given, const CarriedState& state,
               const RunOptions& device);

  /// How many of these had best run at once: a power of two.
  [[nodiscard]] int64_t batch_size(const Samples& samples) const;

  /// Nothing if they must run alone, also where one of them fails.
  std::optional<ResultFields> run_together(const Samples& samples, int64_t from, int64_t count);
  ResultFields run_alone(const Samples& samples, int64_t index);
  /// Gives the values of the latest results again, until the next run.
  [[nodiscard]] const Rerun& latest() const { return latest_; }

  /// One that can run records alone at the same time as this. Nothing if they depend on each other.
  std::optional<RecordRunner> for_another_thread();

 private:
  RecordRunner(const RecordRunner& like, ModelRunner runner)
      : model_(like.model_),
        given_(like.given_),
        fed_(like.fed_),
        state_(like.state_),
        runner_(std::move(runner)),
        pinned_size_(like.pinned_size_) {}

  bool agrees_with_single_run(const ResultFields& together, int64_t row, const Samples& samples, int64_t index);

  const Model& model_;
  GivenInputs given_;
  Ints fed_;
  const CarriedState& state_;
  ModelRunner runner_;
  /// The model with its batch freed.
  std::optional<ModelRunner::Lowered> batched_;
  /// The least batch that the model takes.
  int64_t pinned_size_ = 1;
  bool is_batch_confirmed_ = false;
  Rerun latest_;
};

}  // namespace nncv
