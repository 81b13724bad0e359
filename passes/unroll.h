#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Writes out the rounds of each Loop and Scan whose length follows from these inputs' shapes, so that what they carry
/// stays on the device. The others run their bodies there a round at a time.
Graph unroll(const Graph& graph, const Data& inputs);

}  // namespace nncv
