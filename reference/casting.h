#pragma once

#include "graph/tensors/tensor.h"

namespace nncv::reference {

/// As `Tensor::cast`, but from and to strings too.
Tensor converted(const Tensor& x, DType dtype);

}  // namespace nncv::reference
