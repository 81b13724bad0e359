// Decompositions that would slow a back end down, or turn a clear refusal into an obscure one. A writer that has all
// they lead to asks for them. Each declines a node that is not of its kind.
#pragma once

#include "graph/build/lowering.h"

namespace nncv::decompose {

/// As a reduction.
bool global_pool(Lowering& op);
/// As a convolution of the input with zeros between its elements.
bool transposed_convolution(Lowering& op);
/// A convolution or a product of bytes, as one of floats.
bool integer_layer(Lowering& op);
/// A QLinearConv or a QLinearMatMul as its sums of integers, which are then scaled.
bool scaled_integer_layer(Lowering& op);
/// As a Scan for each direction.
bool recurrent_layer(Lowering& op);
/// As look-ups that take every tree one level down at a time.
bool forest(Lowering& op);

}  // namespace nncv::decompose
