#include "runner/cpu/vector/fourier.h"

#include <utility>

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/fourier.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

int64_t next_radix(int64_t rest) {
  if (rest % 4 == 0) return 4;
  int64_t radix = 2;
  while (rest % radix != 0) ++radix;
  return radix;
}

// Stockham's order. After a pass, [bin][k] is a bin of the transform of every `rest`th sample from the kth on.
float* transform_signals(std::span<const std::complex<float>> roots, float* signals, float* spare) {
  const int64_t length = std::ssize(roots);
  for (int64_t bins = 1, rest = length; rest > 1; std::swap(signals, spare)) {
    const int64_t radix = next_radix(rest), before = std::exchange(bins, bins * radix);
    rest /= radix;
    for (int64_t bin = 0; bin < bins; ++bin) {
      const float* from = signals + (bin % before * radix * rest * 2 * lanes);
      for (int64_t k = 0; k < rest; ++k, from += 2 * lanes) {
        Vector real = load(from), imaginary = load(from + lanes);
        for (int64_t term = 1, power = 0; term < radix; ++term) {
          power += bin * rest;
          power -= power >= length ? length : 0;
          const Vector a = load(from + (term * rest * 2 * lanes)), b = load(from + (term * rest * 2 * lanes) + lanes);
          const Vector cosine = all(roots[power].real()), sine = all(roots[power].imag());
          real += hn::MulSub(a, cosine, b * sine);
          imaginary += hn::MulAdd(a, sine, b * cosine);
        }
        store(real, spare + (((bin * rest) + k) * 2 * lanes));
        store(imaginary, spare + (((bin * rest) + k) * 2 * lanes) + lanes);
      }
    }
  }
  return signals;
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(transform_signals);

float* transform_signals(std::span<const std::complex<float>> roots, float* signals, float* spare) {
  return HWY_DYNAMIC_DISPATCH(transform_signals)(roots, signals, spare);
}

}  // namespace nncv::cpu::vector
#endif
