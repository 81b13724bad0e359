#pragma once

#include "graph/model.h"

namespace nncv {

/// Folds constants and shape arithmetic, drops nodes that do nothing or that nothing needs, and moves batch
/// normalizations into convolutions. It never fixes a free axis, undoes quantization or makes the weights larger.
Graph simplify(const Graph& graph);

}  // namespace nncv
