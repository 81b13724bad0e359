#pragma once

#include <cuda_runtime_api.h>

#include "runner/cuda/kernels/launch.h"

namespace nncv::cuda {

cudaError_t start_kernel(const Launch& launch, cudaStream_t stream);

}  // namespace nncv::cuda
