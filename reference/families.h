// The reference kernels, in the same families as graph/ops.
#pragma once

#include <array>

#include "reference/call.h"

namespace nncv::reference {

Kernels attention();
Kernels casting();
Kernels containers();
Kernels control_flow();
Kernels convolution();
Kernels creation();
Kernels elementwise();
Kernels estimators();
Kernels exchange();
Kernels indexing();
Kernels layout();
Kernels lookup();
Kernels matrix();
Kernels normalization();
Kernels pooling();
Kernels quantization();
Kernels random();
Kernels recurrent();
Kernels reduction();
Kernels resampling();
Kernels reshaping();
Kernels sampling();
Kernels selection();
Kernels signal();
Kernels text();
Kernels unfolding();

inline constexpr std::array families{
    attention, casting,    containers, control_flow, convolution,   creation, elementwise,  estimators, exchange,
    indexing,  layout,     lookup,     matrix,       normalization, pooling,  quantization, random,     recurrent,
    reduction, resampling, reshaping,  sampling,     selection,     signal,   text,         unfolding,
};

}  // namespace nncv::reference
