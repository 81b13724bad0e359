// How a kernel's thread finds its elements, reads and writes them.
//
// The headers in this folder are compiled twice: by nvcc for the GPU, and by the tests for the host. So they keep to
// C++20, and use nothing of nncv's and no container.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define NNCV_INLINE __host__ __device__ __forceinline__
#define NNCV_APART inline __host__ __device__ __noinline__
#else
#define NNCV_INLINE inline
#define NNCV_APART inline
#endif

// An array stays in registers only if the loops over it are unrolled.
#ifdef __CUDA_ARCH__
#define NNCV_PRAGMA(words) _Pragma(#words)
#define NNCV_UNROLL NNCV_PRAGMA(unroll)
#define NNCV_UNROLL_BY(count) NNCV_PRAGMA(unroll count)
#else
#define NNCV_UNROLL
#define NNCV_UNROLL_BY(count)
#endif

namespace nncv::cuda {

/// A place in the device's memory. It is no pointer, as the host cannot follow it.
using Address = uint64_t;

#ifdef __CUDACC__
using Half = __half;

template <class T>
NNCV_INLINE T& at(Address address) {
  T* pointer = reinterpret_cast<T*>(address);
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(pointer));
#endif
  return *pointer;
}
#else
__extension__ using Half = _Float16;

/// Whoever runs kernels on the host defines where an address leads.
void* host_memory(Address address, int64_t size, int64_t alignment);

template <class T>
T& at(Address address) {
  return *static_cast<T*>(host_memory(address, sizeof(T), alignof(T)));
}
#endif

inline constexpr int most_axes = 6;
/// Positions are computed in 32 bits, which a GPU does several times faster.
inline constexpr int64_t most_elements = 1 << 30;
inline constexpr uint32_t usual_block_size = 256, largest_block_size = 1024;

/// Divides numbers below 2^31 by a multiplication, as a GPU has no instruction for it (Granlund and Montgomery).
struct Divisor {
  uint32_t value = 1, multiplier = 1, shift = 0;

  static constexpr Divisor of(uint32_t value) {
    uint32_t shift = 0;
    while ((uint64_t{1} << shift) < value) ++shift;
    const uint64_t excess = (uint64_t{1} << shift) - value;
    return {value, static_cast<uint32_t>(((excess << 32) / value) + 1), shift};
  }

  [[nodiscard]] NNCV_INLINE uint32_t divide(uint32_t number) const {
    return (static_cast<uint32_t>((uint64_t{number} * multiplier) >> 32) + number) >> shift;
  }
};

/// Coordinates or strides, from the innermost axis outwards.
struct Axes {
  int32_t along[most_axes] = {};
};

NNCV_INLINE int32_t dot(const Axes& place, const Axes& strides) {
  int32_t sum = 0;
  NNCV_UNROLL
  for (int axis = 0; axis < most_axes; ++axis) sum += place.along[axis] * strides.along[axis];
  return sum;
}

/// Numbers the places of a box, so that neighbouring threads work on neighbouring memory.
struct Grid {
  uint32_t count = 1;
  int32_t rank = 0;
  Divisor extents[most_axes] = {};

  [[nodiscard]] NNCV_INLINE Axes place(uint32_t index) const {
    Axes found;
    NNCV_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (axis == rank) break;
      const uint32_t outer = extents[axis].divide(index);
      found.along[axis] = static_cast<int32_t>(index - (outer * extents[axis].value));
      index = outer;
    }
    return found;
  }
};

enum class Element : uint8_t { float32, float16, int64, int32, int16, uint16, int8, uint8, boolean };

/// A tensor as a kernel sees it, with its strides along a grid's axes.
struct Operand {
  Address address = 0;
  Element element = Element::float32;
  Axes strides = {};

  template <class Stored>
  [[nodiscard]] NNCV_INLINE Address locate(int32_t offset) const {
    return address + (int64_t{offset} * int64_t{sizeof(Stored)});
  }
  template <class Stored>
  [[nodiscard]] NNCV_INLINE Stored& item(int32_t offset) const {
    return at<Stored>(locate<Stored>(offset));
  }
};

NNCV_INLINE int64_t read_integer(const Operand& x, int32_t offset) {
  switch (x.element) {
    case Element::int64: return x.item<int64_t>(offset);
    case Element::int32: return x.item<int32_t>(offset);
    case Element::int16: return x.item<int16_t>(offset);
    case Element::uint16: return x.item<uint16_t>(offset);
    case Element::int8: return x.item<int8_t>(offset);
    default: return x.item<uint8_t>(offset);
  }
}

NNCV_INLINE void write_integer(const Operand& y, int32_t offset, int64_t value) {
  switch (y.element) {
    case Element::int64: y.item<int64_t>(offset) = value; break;
    case Element::int32: y.item<int32_t>(offset) = static_cast<int32_t>(value); break;
    case Element::int16:
    case Element::uint16: y.item<uint16_t>(offset) = static_cast<uint16_t>(value); break;
    case Element::boolean: y.item<uint8_t>(offset) = value != 0 ? 1 : 0; break;
    default: y.item<uint8_t>(offset) = static_cast<uint8_t>(value);
  }
}

NNCV_INLINE float read_float(const Operand& x, int32_t offset) {
  return x.element == Element::float32 ? x.item<float>(offset) : static_cast<float>(x.item<Half>(offset));
}

NNCV_INLINE void write_float(const Operand& y, int32_t offset, float value) {
  if (y.element == Element::float32)
    y.item<float>(offset) = value;
  else
    y.item<Half>(offset) = static_cast<Half>(value);
}

/// Unlike fmaxf and fminf, these give NaN if either operand is NaN.
template <class T>
NNCV_INLINE T larger(T a, T b) {
  return a != a || a > b ? a : b;
}
template <class T>
NNCV_INLINE T smaller(T a, T b) {
  return a != a || a < b ? a : b;
}

}  // namespace nncv::cuda
