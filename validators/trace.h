// Runs that show what happens inside a core graph.
#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Runs a graph on some back end.
using Runner = std::function<Data(const Graph& graph, const Data& inputs)>;
using Visit = std::function<void(const Node& node, const Data& inputs, const Data& results)>;

/// Runs a graph on the reference back end, and visits each node once it has run, in subgraphs too. A loop that goes on
/// and on ends the run with `not-verified`.
Data trace(const Graph& graph, const Data& inputs, const Visit& visit);

/// The inputs and all results of the outermost graph. Keeping them keeps a back end from fusing their nodes.
ValueMap<Datum> all_results(Graph graph, const Data& inputs, const Runner& runner);

/// What an operand holds, given the results so far.
Datum datum_of(const Value& value, const ValueMap<Datum>& results);

}  // namespace nncv
