// The reference back end: it covers every core op and type, and judges the others.
#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv::reference {

using RunSubgraph = std::function<Data(const Graph& subgraph, Data inputs)>;

/// Runs a node on inputs of the very shapes that its values have.
Data evaluate(const Node& node, const Data& inputs);

/// Runs a node on any inputs, which its shape rule checks first.
Data interpret(const Node& node, const Data& inputs, const RunSubgraph& run_subgraph = {});

}  // namespace nncv::reference
