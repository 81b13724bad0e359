#pragma once

#include "graph/model.h"

namespace nncv {

/// For each symbol of a graph's inputs, the sizes at which it has just passed a constant of the graph, such as the end
/// of a Slice or the width of a window. `usual` has the sizes to start from.
std::map<std::string, std::set<int64_t>> sizes_past_bounds(const Graph& graph, const Bindings& usual);

}  // namespace nncv
