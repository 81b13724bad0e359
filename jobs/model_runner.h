#pragma once

#include "runner/session.h"

namespace nncv {

/// Runs a model on inputs of any shapes, each time with a core graph that is right for them.
class ModelRunner {
 public:
  struct Lowered {
    Lowered(Graph core, const RunOptions& device) : graph(std::move(core)), session(graph, device) {}
    Lowered(Graph core, Session its_session) : graph(std::move(core)), session(std::move(its_session)) {}

    Graph graph;
    Session session;
  };

  /// `general` is the model with its free sizes, if it can be lowered so. The model must outlive this.
  ModelRunner(const Model& model, std::optional<Graph> general, RunOptions device);

  /// It holds until the next call.
  Lowered& lowered_for(const Data& inputs);

  /// As `Session::for_another_thread`. Nothing where the device cannot do that, or the order of the runs matters.
  std::optional<ModelRunner> for_another_thread();

  /// Sessions that are made with these share their weights and their arena.
  [[nodiscard]] const RunOptions& device() const { return device_; }

 private:
  const Model& model_;
  RunOptions device_;
  std::optional<Lowered> general_;
  /// For inputs that break what `general_` assumes, by their shapes.
  std::map<Ints, Lowered> special_;
};

}  // namespace nncv
