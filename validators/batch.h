#pragma once

#include "converters/passes/rebatch.h"
#include "validators/compare.h"

namespace nncv {

/// Runs a larger batch through the freed graph, and each part of it through the original. They must agree.
/// Says why, if the two could not be compared.
std::optional<std::string> verify_batch(const Graph& original, const Rebatched& freed, uint64_t seed,
                                        const Tolerance& tolerance);

}  // namespace nncv
