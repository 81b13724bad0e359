#pragma once

#include "graph/build/translator.h"
#include "inputs/inputs.h"
#include "runner/session.h"
#include "runner/stepper.h"
#include "validators/verify/coverage.h"

namespace nncv {

/// A model that is run on many inputs, to be compared. Its random ops draw the same numbers in every run.
class Subject {
 public:
  /// A model that is run `whole` is planned and fused as for `run`, and what it reaches is not measured. A GPU always
  /// runs it so.
  enum class Execution { by_node, whole };

  /// Throws the model's faults, but for those that may go away with the inputs' shapes. The model must outlive it.
  Subject(const Model& model, Translation lowered, RunOptions device, Execution execution = Execution::by_node);
  Subject(Graph graph, RunOptions device);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() = default;

  /// With its dynamic sizes, as far as it could be lowered without knowing them.
  [[nodiscard]] const Graph& graph() const { return general_->stepper.graph(); }
  /// The graph that is right for some inputs. It lasts until others are run.
  const Graph& graph_for(const Data& inputs) { return lowered_for(fitted(inputs)).stepper.graph(); }
  /// Gives a rank to each input that has none: that of the given tensor, or else the first that the model takes.
  void guess_ranks(const GivenInputs& given);

  /// On its device. The inputs are cast to its own types.
  Data run(const Data& inputs, double most_work = HUGE_VAL);
  /// On the CPU, node by node.
  Data step_through(const Data& inputs, const Stepper::Step& step);
  /// Whether those two give the very same numbers.
  [[nodiscard]] bool runs_by_steps() const { return !runs_whole_ && device_.device == DeviceKind::cpu; }

  [[nodiscard]] const RunOptions& device() const { return device_; }
  [[nodiscard]] const Coverage& coverage() const { return coverage_; }
  /// See `Stepper::work`.
  [[nodiscard]] double work() const { return work_; }

 private:
  struct Lowered {
    explicit Lowered(Graph graph) : stepper(std::move(graph), Stepper::Kernels::fast) {}
    Stepper stepper;
    std::optional<Stepper> reference = {};
    /// Plans hold weights, so only that for the latest shapes is kept.
    std::optional<Session> session = {};
    std::vector<Type> types = {};
    std::vector<Tensor> singles = {};
  };

  void take(Translation lowered);
  void replace(std::unique_ptr<Lowered>& place, Graph graph);
  [[nodiscard]] Data fitted(Data inputs) const;
  Lowered& lowered_for(const Data& inputs);
  Data run_steps(Stepper& stepper, const Data& inputs, const Stepper::Step& step, double most_work);

  const Model* model_ = nullptr;
  RunOptions device_;
  bool runs_whole_;
  /// The second is for inputs that the first is not right for.
  std::unique_ptr<Lowered> general_, special_;
  bool is_general_complete_ = true;
  Coverage coverage_;
  double work_ = 0;
};

}  // namespace nncv
