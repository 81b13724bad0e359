#pragma once

#include <variant>

#include "runner/cuda/kernels/cell.h"
#include "runner/cuda/kernels/lookup.h"
#include "runner/cuda/kernels/noise.h"
#include "runner/cuda/kernels/rows.h"
#include "runner/cuda/kernels/window.h"

namespace nncv::cuda {

/// One of our own kernels, with all its parameters.
using Launch = std::variant<Map<float>, Map<int64_t>, Gather<float>, Gather<int64_t>, Blend, Window,
                            ChannelWindow<Element::float32>, ChannelWindow<Element::float16>, Cell, Reduction, Winner,
                            Softmax, Normalization, Noise>;

/// In these a team of threads shares a row. In the others, each thread works by itself.
template <class Kernel>
concept WorksInTeams = requires(Kernel kernel) { kernel.rows; };

template <class Kernel>
uint32_t thread_count(const Kernel& kernel) {
  if constexpr (requires { kernel.chain; })
    return kernel.chain.grid.count;
  else if constexpr (requires { kernel.window; })
    return thread_count(kernel.window);
  else
    return kernel.grid.count;
}

}  // namespace nncv::cuda
