#pragma once

#include "inputs/inputs.h"
#include "validators/checks/trial_run.h"

namespace nncv {

/// Whether a language model that takes its tokens one by one, with its cache, scores them as it does in one pass.
/// Nothing is found in any other model.
Diagnostics cached_step_faults(const Model& model, const Graph& core, const GivenInputs& given,
                               const TrialOptions& options);

}  // namespace nncv
