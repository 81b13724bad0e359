// The core ops, a file for each family.
#pragma once

#include <array>

#include "graph/inference.h"

namespace nncv::ops {

Ops control_flow();
Ops convolution();
Ops creation();
Ops elementwise();
Ops indexing();
Ops layout();
Ops matrix();
Ops normalization();
Ops pooling();
Ops reduction();
Ops reshaping();
Ops resampling();

inline constexpr std::array families{
    control_flow, convolution,   creation, elementwise, indexing,  layout,
    matrix,       normalization, pooling,  reduction,   reshaping, resampling,
};

}  // namespace nncv::ops
