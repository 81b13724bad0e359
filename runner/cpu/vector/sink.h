#pragma once

#include <cmath>
#include <cstdint>

namespace nncv::cpu::vector {

/// Where a kernel puts a matrix of sums, and what it does to them while they are still in registers.
struct Sink {
  float* y = nullptr;
  int64_t stride = 0;
  /// One for each column, or null.
  const float* bias = nullptr;
  /// A matrix to add, or null.
  const float* addend = nullptr;
  int64_t addend_stride = 0;
  float low = -HUGE_VALF, high = HUGE_VALF;

  [[nodiscard]] Sink at(int64_t row, int64_t column) const {
    Sink moved = *this;
    moved.y += (row * stride) + column;
    if (bias != nullptr) moved.bias += column;
    if (addend != nullptr) moved.addend += (row * addend_stride) + column;
    return moved;
  }
};

}  // namespace nncv::cpu::vector
