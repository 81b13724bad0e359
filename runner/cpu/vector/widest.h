// Has the compiler vectorize a plain loop for each width, where it needs no help from Highway.
#pragma once

#include "runner/cpu/vector/product.h"

namespace nncv::cpu::vector {

#ifdef __x86_64__
template <auto work, class Argument>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Argument& argument) {
  work(argument);
}

template <auto work, class Argument>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void with_avx512(const Argument& argument) {
  work(argument);
}
#endif

/// The same function, compiled for the vectors that the kernels use.
template <auto work, class Argument>
auto widest() -> void (*)(const Argument&) {
#ifdef __x86_64__
  if (lane_count() == 16) return with_avx512<work, Argument>;
  if (lane_count() == 8) return with_avx2<work, Argument>;
#endif
  return work;
}

}  // namespace nncv::cpu::vector
