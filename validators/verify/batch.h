#pragma once

#include "passes/batch/rebatch.h"
#include "runner/session.h"
#include "validators/compare.h"

namespace nncv {

/// For each input of a graph, what the user gives, if anything.
using GivenInputs = std::vector<std::optional<Datum>>;

/// Inputs for a graph whose batch has been changed. The given samples are repeated or cut to fill a fixed batch, and
/// the inputs that are not given are made up.
Data batch_of_inputs(const Graph& graph, GivenInputs given, uint64_t seed);

/// Runs a larger batch through the freed graph, and each part of it through the original. They must agree.
/// Says why, if the two could not be compared.
std::optional<std::string> verify_batch(const Graph& original, const Rebatched& freed, const GivenInputs& given,
                                        uint64_t seed, const Tolerance& tolerance, const RunOptions& device);

}  // namespace nncv
