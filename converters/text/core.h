// A .nncv file holds core ops, so little is left to do either way.
#pragma once

#include "converters/raise_options.h"
#include "graph/build/lowering.h"

namespace nncv::text {

Rule find_rule(const Model& model, const Node& node);
Texts lowered_ops();

/// Weights of the source that have no values, which lowering made inputs, are weights again.
Model raise(const Graph& core, const Model& source, const RaiseOptions& options);

}  // namespace nncv::text
