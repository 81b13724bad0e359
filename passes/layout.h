#pragma once

#include "graph/model.h"

namespace nncv {

/// Picks an order of axes for each region of nodes that can work in any, so that the transposes around it cancel.
/// Inputs and outputs keep theirs.
Graph with_fewest_transposes(Graph graph);

}  // namespace nncv
