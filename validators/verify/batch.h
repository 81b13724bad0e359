#pragma once

#include "passes/batch/rebatch.h"
#include "validators/verify/checker.h"

namespace nncv {

/// The given samples, repeated or cut to fill the fixed batch of a graph.
GivenInputs fitted_to_batch(const Graph& graph, GivenInputs given);

/// Runs a larger batch through the freed graph, and each part of it through the original.
Verdict verify_batch(const Graph& original, const Rebatched& freed, const GivenInputs& given, uint64_t seed,
                     const Tolerance& tolerance, const Effort& effort);

}  // namespace nncv
