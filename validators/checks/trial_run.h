#pragma once

#include "inputs/runnable.h"
#include "validators/compare.h"
#include "validators/trace.h"

namespace nncv {

struct TrialOptions {
  /// The back end that is held against the reference.
  Runner runner;
  InputOptions inputs = {.random = true};
  Tolerance tolerance = {};
};

/// Runs a sound model on two back ends, and names the first node that fails, makes a NaN, or differs between them.
/// Made-up inputs meet the constraints of `core`.
Diagnostics trial_run(const Model& model, const Graph& core, TrialOptions options);

}  // namespace nncv
