// Highway compiles each file of this folder once for every vector width, and picks one when the program runs.
#pragma once

// x86 keeps SSE2, AVX2 and AVX-512, and VNNI for products of bytes. The others add nothing, or have no fixed width.
#define NNCV_UNUSED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV)
#ifdef NNCV_MULTIPLIES_BYTES
#define HWY_DISABLED_TARGETS NNCV_UNUSED_TARGETS
#else
#define HWY_DISABLED_TARGETS (NNCV_UNUSED_TARGETS | HWY_AVX3_DL)
#endif

/// Keeps a small array of vectors in registers.
#define NNCV_UNROLL _Pragma("GCC unroll 32")
