// Steps that give a program's ops what their rules need of other ops.
#pragma once

#include "converters/paddle/lower/blocks.h"

namespace nncv::paddle {

/// Gives each quantizer an output slot Levels, for its levels in their own type, and hands that to the ops that restore
/// them. Where PaddleSlim restores only the result of a layer on levels, its operands are restored in its place.
Graph with_quantizers_paired(Graph graph);

/// Core computes with real numbers, so a complex value becomes two. An op that only moves elements is repeated. Any
/// other has the real part in the value's slot, such as X, and the imaginary part in a new one, such as X.imag.
Graph with_complex_values_split(const Graph& graph);

}  // namespace nncv::paddle
