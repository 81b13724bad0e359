#pragma once

#include <complex>
#include <cstdint>
#include <span>

namespace nncv::cpu::vector {

/// Transforms as many signals as a vector has lanes, each of the length of `roots`, the powers of a root of unity.
/// A sample is a vector of real parts and one of imaginary parts. Gives whichever of the two arrays has the result.
float* transform_signals(std::span<const std::complex<float>> roots, float* signals, float* spare);

}  // namespace nncv::cpu::vector
