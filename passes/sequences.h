#pragma once

#include "graph/model.h"

namespace nncv {

/// Holds each sequence inside a graph in one matrix, for a target whose loops carry only tensors.
Graph with_sequences_as_matrices(const Graph& graph);

}  // namespace nncv
