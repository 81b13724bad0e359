// Weights that a graph stores in few bits, and widens for a product. A back end may read them as they are stored.
#pragma once

#include "graph/walk.h"

namespace nncv {

/// The DequantizeLinear and Cast nodes that do such widening, in a graph and its subgraphs.
HashSet<const Node*> weight_widenings(const Graph& graph);

/// Gives each reader of such a node its own, right before it, so that no cut through the graph parts the two.
void move_widenings_to_readers(Graph& graph);

}  // namespace nncv
