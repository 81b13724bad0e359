#pragma once

#include "graph/walk.h"
#include "runner/backend.h"

namespace nncv {

/// Nodes of a graph as a graph of their own, which gives all that is used outside it.
Graph cut_out(std::vector<Node> nodes, const Uses& uses);

/// Interprets a graph node by node.
Executable plan_interpretation(const Graph& graph);

/// Plans a graph whose inputs have fixed shapes. Runs of nodes that the back end takes become segments, and the others
/// are interpreted. All that follows a data-dependent shape is the next stage, which is planned once that is known.
Executable plan_segments(const Graph& graph, const Backend& backend, int stage);

}  // namespace nncv
