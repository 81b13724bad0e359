#pragma once

#include "graph/tensors/tensor.h"

namespace nncv::reference {

/// Integers that compare as the elements do, whatever their type. All NaNs are equal, and come last.
Ints ranks_of(const Tensor& x);

/// For each element, the position of the last key that equals it, or else the number of keys.
Ints positions_among(const Tensor& x, const Tensor& keys);

}  // namespace nncv::reference
