// Operands to try the libraries' routines on. The host knows each element from its place.
#pragma once

#include "runner/cuda/kernels/access.h"

namespace nncv::cuda {

/// Numbers between -1 and 1 that use all bits of a float, but for one stretch of a planted value.
struct Noise {
  Grid grid;
  Operand y;
  uint32_t seed;
  uint32_t planted_from = 0, planted_count = 0;
  float planted = 0;

  [[nodiscard]] NNCV_INLINE float value(uint32_t place) const {
    if (place - planted_from < planted_count) return planted;
    uint64_t bits = (uint64_t{seed} << 32) + place;
    for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 29)) * 0x9E3779B97F4A7C15;
    const float number = (static_cast<float>(bits >> 40) * 0x1p-23F) - 1;
    return y.element == Element::float16 ? static_cast<float>(static_cast<Half>(number)) : number;
  }

  NNCV_INLINE void run(uint32_t thread) const { write_float(y, static_cast<int32_t>(thread), value(thread)); }
};

}  // namespace nncv::cuda
