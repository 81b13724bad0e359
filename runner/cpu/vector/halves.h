#pragma once

#include <cstdint>

namespace nncv::cpu::vector {

/// Between the bits of float16 and float32. Narrowing rounds to nearest.
void widen(const uint16_t* x, int64_t count, float* y);
void narrow(const float* x, int64_t count, uint16_t* y);

}  // namespace nncv::cpu::vector
