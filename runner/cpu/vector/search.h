// Looks for the largest elements, or for the smallest.
#pragma once

#include <cstdint>

namespace nncv::cpu::vector {

/// The first position from `start` on whose element is NaN or beats the bound, or else `length`.
int64_t next_beyond(const float* x, int64_t start, int64_t length, float bound, bool seeks_largest);

/// For each of `count` neighbouring columns, the position of its first NaN, or else of its first best element.
void best_of_columns(const float* x, int64_t length, int64_t stride, int64_t count, bool seeks_largest, int64_t* y);

}  // namespace nncv::cpu::vector
