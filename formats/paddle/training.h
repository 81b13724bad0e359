#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv::paddle {

/// The values of a new program that gradients flow through, once `paddle.jit.load` has loaded it: the weights that are
/// floats and no running statistics, and the floats that are computed from them.
ValueSet trained_values(const Graph& graph);

}  // namespace nncv::paddle
