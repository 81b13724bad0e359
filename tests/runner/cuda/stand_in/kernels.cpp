// Compiles kernels.cu for the host, by giving CUDA's own words a meaning there.
#include "runner/cuda/plugin/kernels.h"

#include <bit>

#include "tests/runner/cuda/stand_in/stream.h"
#include "tests/runner/cuda/stand_in/threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-suspicious-include)
namespace nncv::stand_in {
namespace {

struct Index {
  uint32_t x;
};

template <class T>
T __shfl_xor_sync(uint32_t, T value, int bits) {
  return std::bit_cast<T>(shuffle(std::bit_cast<uint32_t>(value), bits));
}

template <class... Parameters, class Kernel, class... Others>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* launch, void (*function)(Parameters...), const Kernel& kernel,
                               const Others&... others) {
  constexpr size_t most_parameter_bytes = 4096;
  static_assert(sizeof(Kernel) < most_parameter_bytes);
  const uint32_t blocks = launch->gridDim.x, block_size = launch->blockDim.x;
  if (blocks == 0 || block_size == 0 || block_size > cuda::largest_block_size) return cudaErrorInvalidConfiguration;
  ++counts().launches;
  enqueue({[=] {
    (cuda::WorksInTeams<Kernel> ? run_as_fibres : run_alone)(blocks, block_size, [&] { function(kernel, others...); });
  }});
  return cudaSuccess;
}

constexpr int first_barrier = __COUNTER__ + 1;

}  // namespace
}  // namespace nncv::stand_in

using nncv::stand_in::__shfl_xor_sync, nncv::stand_in::cudaLaunchKernelEx;

#undef __shared__
#undef __grid_constant__
#define __shared__ static
#define __grid_constant__
#define __launch_bounds__(threads)
#define blockIdx (stand_in::Index{stand_in::position.block})
#define threadIdx (stand_in::Index{stand_in::position.thread})
#define __syncthreads() \
  if (stand_in::habits().removed_barrier != __COUNTER__ - stand_in::first_barrier) stand_in::wait_for_block()

#include "runner/cuda/plugin/kernels.cu"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-suspicious-include)
