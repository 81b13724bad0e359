#pragma once

#include "graph/ops/inference.h"

namespace nncv::ops {

/// The shape of NumPy's matrix product.
Shape matmul_shape(Inference& in, const Shape& a, const Shape& b);

/// For each element of a product, one for each element of a row of the first factor.
Dim product_multiply_adds(const Node& node);

}  // namespace nncv::ops
