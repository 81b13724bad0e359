#pragma once

#include "graph/value.h"

namespace nncv {

/// NumPy makes float64 and int64 unasked, so floats are rounded to the input's type, and others converted if no value
/// changes.
Tensor with_dtype(const Tensor& given, const Value& input);

}  // namespace nncv
