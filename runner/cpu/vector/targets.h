// Highway compiles each file of this folder once for every vector width, and picks one when the program runs.
#pragma once

// x86 keeps SSE2, AVX2 and AVX-512. The others add nothing for floats, or have no fixed width.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV)

/// Keeps a small array of vectors in registers.
#define NNCV_UNROLL _Pragma("GCC unroll 32")
