#pragma once

#include "graph/walk.h"
#include "runner/backend.h"

namespace nncv {

class PreparedGraph;

/// Nodes of a graph as a graph of their own, which gives all that is used outside it.
Graph cut_out(std::vector<Node> nodes, const Uses& uses);

/// Interprets a graph node by node. A back end still hears of that, and runs the subgraphs.
Executable plan_interpretation(const Graph& graph, const std::optional<Backend>& backend = {});

/// Plans a graph for these inputs' shapes. Runs of nodes that the back end takes become segments, and the others are
/// interpreted. All that follows a data-dependent shape is the next stage, which is planned once that is known.
Executable plan_for_shapes(const Graph& free, const Data& given, const Backend& backend, int stage);

/// Cuts a graph at the nodes that run with any shapes. Each part between them is planned for its own shapes and sizes,
/// so a decoder whose cache grows keeps nearly all its plans from one token to the next.
Executable plan_for_any_shape(const PreparedGraph& prepared, const Backend& backend);

}  // namespace nncv
