#pragma once

#include "graph/tensors/tensor.h"

namespace nncv::reference {

/// The slices at these indices along an axis. A negative index counts from the end.
Tensor gathered(const Tensor& x, int64_t axis, const Ints& indices);

}  // namespace nncv::reference
