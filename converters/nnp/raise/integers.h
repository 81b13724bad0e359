#pragma once

#include "graph/model.h"

namespace nncv::nnp {

/// nnabla holds integers as float32, and so rounds those above 2^24. This refuses a graph in which such a rounding can
/// reach an output.
void require_exact_integers(const Graph& core);

}  // namespace nncv::nnp
