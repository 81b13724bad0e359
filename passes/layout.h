#pragma once

#include "graph/model.h"

namespace nncv {

/// The permutation that undoes one.
Ints inverse_of(const Ints& order);

/// Its elements are moved when they are first used.
Value transposed_weight(const Value& weight, const Ints& order);

/// Picks an order of axes for each region of nodes that can work in any, so that the transposes around it cancel.
/// Inputs and outputs keep theirs.
Graph with_fewest_transposes(Graph graph);

}  // namespace nncv
