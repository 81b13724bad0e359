#pragma once

#include "graph/tensors/tensor.h"

namespace nncv {

/// A weight that lies at an odd address in its file is copied when it is first used. `data<Unaligned>()` spares that
/// copy, for those who read it byte by byte.
struct Unaligned {
  char byte;
};

template <>
const Unaligned* Tensor::data() const;

}  // namespace nncv
