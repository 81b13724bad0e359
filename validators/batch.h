#pragma once

#include "converters/passes/rebatch.h"
#include "validators/compare.h"

namespace nncv {

/// Runs a larger batch through the freed graph, and each part of it through the original. They must agree.
void verify_batch(const Graph& original, const Rebatched& freed, uint64_t seed, const Tolerance& tolerance);

}  // namespace nncv
