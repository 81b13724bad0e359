// The floating-point types of 16 bits and fewer.
#pragma once

#include "graph/tensors/dtype.h"

namespace nncv {

double decode_minifloat(DType dtype, uint16_t bits);

/// Rounds to nearest, ties to even. What is too large becomes infinity, else NaN, else the largest value, as the type
/// allows.
uint16_t encode_minifloat(DType dtype, double value);

double highest_minifloat(DType dtype);

}  // namespace nncv
