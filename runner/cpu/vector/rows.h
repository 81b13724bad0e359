// Kernels that need a whole row before they can give any of it. x and y may be the same.
#pragma once

#include <cstdint>

namespace nncv::cpu::vector {

enum class Reduction : uint8_t { sum, maximum, minimum, product };

/// Reduces each of `count` neighbouring columns, whose `length` elements lie `stride` apart, and divides the results.
void reduce(Reduction kind, const float* x, int64_t length, int64_t stride, int64_t count, float divisor, float* y);

void softmax(const float* x, int64_t length, bool as_logarithm, float* y);
/// The same for each of `count` neighbouring columns.
void softmax_columns(const float* x, int64_t length, int64_t stride, int64_t count, float* y);

/// Gives a row a mean of 0 and a variance of 1.
void standardize(const float* x, int64_t length, float epsilon, float* y);

}  // namespace nncv::cpu::vector
