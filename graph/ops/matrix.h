#pragma once

#include "graph/inference.h"

namespace nncv::ops {

/// The shape of NumPy's matrix product.
Shape matmul_shape(Inference& in, const Shape& a, const Shape& b);

}  // namespace nncv::ops
