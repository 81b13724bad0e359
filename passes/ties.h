#pragma once

#include <cmath>

#include "graph/model.h"

namespace nncv {

/// Core's TopK lists equal values by their positions, and most kernels in any order. This spells each TopK whose
/// indices are used with others that meet no ties, if it needs no integer above `largest_integer` for that.
Graph with_ties_settled(const Graph& graph, double largest_integer = HUGE_VAL);

}  // namespace nncv
