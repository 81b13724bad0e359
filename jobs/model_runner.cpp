#include "jobs/model_runner.h"

#include "graph/assumptions.h"
#include "graph/ops/op.h"
#include "inputs/runnable.h"

namespace nncv {

ModelRunner::ModelRunner(const Model& model, std::optional<Graph> general, RunOptions device)
    : model_(model), device_(std::move(device)) {
  device_.tuning = Tuning::at_once;
  device_.backend = backend_for(device_);
  if (general) general_.emplace(std::move(*general), device_);
}

ModelRunner::Lowered& ModelRunner::lowered_for(const Data& inputs) {
  constexpr size_t most_special_graphs = 16;
  if (general_ && meets_assumptions(general_->graph, inputs)) return *general_;
  const Ints shapes = shapes_key(inputs);
  if (const auto found = special_.find(shapes); found != special_.end()) return found->second;
  if (special_.size() == most_special_graphs) special_.clear();
  return special_.try_emplace(shapes, lower_for(model_, inputs), device_).first->second;
}

std::optional<ModelRunner> ModelRunner::for_another_thread() {
  if (!general_ || !device_.backend || !device_.backend->for_another_thread ||
      std::ranges::any_of(general_->graph.nodes, has_effect))
    return std::nullopt;
  RunOptions device = device_;
  device.backend = device_.backend->for_another_thread();
  ModelRunner other(model_, std::nullopt, device);
  other.general_.emplace(general_->graph, general_->session.for_another_thread());
  return other;
}

}  // namespace nncv
