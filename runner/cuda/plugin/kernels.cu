// How a thread learns its number, and how a team combines its results.
#include "runner/cuda/plugin/kernels.h"

namespace nncv::cuda {
namespace {

constexpr uint32_t warp_size = 32, whole_warp = 0xFFFFFFFF;

/// The value of the thread whose number differs from this one's by one bit. All of a block must call this together.
template <class T>
__device__ T exchange(T value, uint32_t bit) {
  if (bit < warp_size) return __shfl_xor_sync(whole_warp, value, static_cast<int>(bit));
  __shared__ T values[largest_block_size];
  values[threadIdx.x] = value;
  __syncthreads();
  const T other = values[threadIdx.x ^ bit];
  __syncthreads();
  return other;
}

/// One member's view of its team; kernels/rows.h says what that offers. A team with no row of its own still folds, as
/// the others wait for it, but stores nothing.
struct Team {
  const Rows& rows;
  uint32_t member;
  bool has_row;

  template <class T, class Combine, class Term>
  NNCV_INLINE T fold(T total, Combine combine, const Row& row, Term term) const {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)  // All but nvcc's pass for the host.
    rows.share(member, [&](int32_t k, Mask mask) {
      const Pack<float> pack = row.load(k, mask);
      NNCV_UNROLL
      for (int item = 0; item < pack_size; ++item)
        if (has(mask, item)) total = combine(total, term(pack.items[item], k + item));
    });
    for (uint32_t bit = rows.spacing; bit < rows.spacing * rows.team_size; bit *= 2)
      total = combine(total, exchange(total, bit));
#endif
    return total;
  }

  template <class Work>
  NNCV_INLINE void each(Work work) const {
    if (has_row) rows.share(member, work);
  }

  template <class Work>
  NNCV_INLINE void once(Work work) const {
    if (has_row && member == 0) work();
  }
};

// __grid_constant__ lets threads index the parameters where they lie, and not in copies of their own.
template <class Kernel>
__global__ void __launch_bounds__(usual_block_size) run_threads(const __grid_constant__ Kernel kernel, uint32_t count) {
  const uint32_t thread = (blockIdx.x * usual_block_size) + threadIdx.x;
  if (thread < count) kernel.run(thread);
}

template <class Kernel>
__global__ void __launch_bounds__(largest_block_size) run_teams(const __grid_constant__ Kernel kernel) {
  const Rows& rows = kernel.rows;
  const Rows::Seat seat = rows.seat(blockIdx.x, threadIdx.x);
  const bool has_row = seat.row < rows.grid.count;
  kernel.run(Team{rows, seat.member, has_row}, rows.grid.place(has_row ? seat.row : 0));
}

template <class Kernel>
cudaError_t start(const Kernel& kernel, cudaStream_t stream) {
  cudaLaunchConfig_t launch{};
  launch.stream = stream;
  if constexpr (WorksInTeams<Kernel>) {
    launch.gridDim = kernel.rows.blocks();
    launch.blockDim = kernel.rows.block_size;
    return cudaLaunchKernelEx(&launch, run_teams<Kernel>, kernel);
  } else {
    const uint32_t count = thread_count(kernel);
    launch.gridDim = (count + usual_block_size - 1) / usual_block_size;
    launch.blockDim = usual_block_size;
    return cudaLaunchKernelEx(&launch, run_threads<Kernel>, kernel, count);
  }
}

}  // namespace

cudaError_t start_kernel(const Launch& launch, cudaStream_t stream) {
  return std::visit([&](const auto& kernel) { return start(kernel, stream); }, launch);
}

}  // namespace nncv::cuda
