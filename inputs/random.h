#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Makes up the inputs of a core graph that are not given. This is the one rule for every command: the same seed gives
/// the same values, free sizes meet the graph's constraints with a batch of 2 where they can, floats lie between 0 and
/// 1, and integers lie within the tables that they index.
Data random_inputs(const Graph& graph, std::vector<std::optional<Datum>> given, uint64_t seed);

}  // namespace nncv
