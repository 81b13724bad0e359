// A tensor's elements as files store them: little-endian and row-major, with types narrower than a byte packed
// several to one, the first in the lowest bits.
#pragma once

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

namespace nncv {

/// Checks the number of bytes, and touches none until they are used.
Tensor from_raw_data(DType dtype, const Ints& extents, const Bytes& bytes);
Bytes raw_data_of(const Tensor& tensor);

}  // namespace nncv
