#pragma once

#include "graph/build/translator.h"
#include "inputs/options.h"
#include "runner/session.h"
#include "validators/compare.h"

namespace nncv {

struct TrialOptions {
  /// The back end that is held against the reference.
  RunOptions device = {};
  InputOptions inputs = {.random = true};
  Tolerance tolerance = {};
  /// Is called around the runs, which take all the cores or the whole GPU.
  std::function<void(const std::function<void()>&)> in_turn = [](const auto& runs) { runs(); };
};

struct Trial {
  Diagnostics diagnostics = {};
  /// What the agreement of the back ends rests on. Empty if there is none.
  std::string basis = {};
};

/// Runs a sound model on two back ends, and names the first node that fails, makes a NaN, or differs between them.
Trial trial_run(const Model& model, const Translation& lowered, const TrialOptions& options);

}  // namespace nncv
