// The reference kernels, in the same families as graph/ops.
#pragma once

#include <array>

#include "runner/reference/call.h"

namespace nncv::reference {

Kernels casting();
Kernels control_flow();
Kernels convolution();
Kernels creation();
Kernels elementwise();
Kernels indexing();
Kernels layout();
Kernels matrix();
Kernels normalization();
Kernels pooling();
Kernels reduction();
Kernels reshaping();
Kernels resampling();

inline constexpr std::array families{
    casting, control_flow,  convolution, creation,  elementwise, indexing,   layout,
    matrix,  normalization, pooling,     reduction, reshaping,   resampling,
};

}  // namespace nncv::reference
