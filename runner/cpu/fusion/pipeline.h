#pragma once

#include "runner/cpu/fusion/stage.h"

namespace nncv::cpu {

/// Stages of which each feeds the next. A thread takes its share of the rows through all of them, a few rows at a time,
/// so what lies between them never leaves its own cache. That is how a depthwise convolution joins its neighbours.
class Pipeline {
 public:
  Pipeline(Origin origin, Stage first) : origin_(std::move(origin)), stages_{std::move(first)} {}

  /// Whether a stage, which must be its input's only reader, gains by following the others.
  [[nodiscard]] bool can_take(const Stage& next) const;
  void add(Stage next) { stages_.push_back(std::move(next)); }

  void add_step(Program& program) const;

 private:
  Origin origin_;
  std::vector<Stage> stages_;
};

}  // namespace nncv::cpu
