// Holds real inputs against the sizes that a graph was built for.
#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// The sizes that inputs give to the symbols of these values. Nothing if they give one symbol two sizes.
std::optional<Bindings> bind_symbols(const Values& inputs, const std::vector<std::optional<Datum>>& data);

/// The same, but nothing unless a graph with free sizes is right for these inputs.
std::optional<Bindings> assumed_sizes(const Graph& graph, const Data& inputs);

inline bool meets_assumptions(const Graph& graph, const Data& inputs) {
  return assumed_sizes(graph, inputs).has_value();
}

}  // namespace nncv
