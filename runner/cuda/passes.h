// Rewrites that save launches and copies.
#pragma once

#include "graph/datum.h"
#include "graph/model.h"

namespace nncv::cuda {

/// Writes out the rounds of each Loop and Scan whose length follows from these inputs' shapes, so that what they carry
/// stays on the device. The others run their bodies there a round at a time.
Graph unroll(const Graph& graph, const Data& inputs);

/// Makes one node of each layer normalization that a segment spells out, as exporters did before opset 17.
Graph fuse_layer_normalizations(Graph segment);

}  // namespace nncv::cuda
