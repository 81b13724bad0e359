// A thread takes four neighbours at once. They move in one instruction where memory allows it, and share the cost of
// finding their place.
#pragma once

#include "runner/cuda/kernels/access.h"

namespace nncv::cuda {

inline constexpr int pack_size = 4;

template <class T>
struct alignas(pack_size * sizeof(T)) Pack {
  T items[pack_size];
};

/// A bit for each item of a pack that exists.
using Mask = uint32_t;
inline constexpr Mask whole_pack = (1 << pack_size) - 1;

NNCV_INLINE bool has(Mask mask, int item) { return ((mask >> item) & 1) != 0; }

template <class T, class Make>
NNCV_INLINE Pack<T> pack_of(Make make) {
  Pack<T> pack;
  NNCV_UNROLL
  for (int item = 0; item < pack_size; ++item) pack.items[item] = make(item);
  return pack;
}

template <class Stored>
NNCV_INLINE bool moves_at_once(const Operand& x, int32_t offset, Mask mask) {
  return mask == whole_pack && x.strides.along[0] == 1 && x.locate<Stored>(offset) % sizeof(Pack<Stored>) == 0;
}

template <class Stored>
NNCV_INLINE Pack<float> load_floats(const Operand& x, int32_t offset, Mask mask) {
  if (moves_at_once<Stored>(x, offset, mask)) {
    const Pack<Stored> stored = at<Pack<Stored>>(x.locate<Stored>(offset));
    return pack_of<float>([&](int item) { return static_cast<float>(stored.items[item]); });
  }
  return pack_of<float>([&](int item) {
    return has(mask, item) ? static_cast<float>(x.item<Stored>(offset + (item * x.strides.along[0]))) : 0.0F;
  });
}

/// Items that do not exist are 0.
NNCV_INLINE Pack<float> load_floats(const Operand& x, int32_t offset, Mask mask) {
  return x.element == Element::float32 ? load_floats<float>(x, offset, mask) : load_floats<Half>(x, offset, mask);
}

template <class Stored>
NNCV_INLINE void store_floats(const Operand& y, int32_t offset, Mask mask, const Pack<float>& pack) {
  const Pack<Stored> stored = pack_of<Stored>([&](int item) { return static_cast<Stored>(pack.items[item]); });
  if (moves_at_once<Stored>(y, offset, mask)) {
    at<Pack<Stored>>(y.locate<Stored>(offset)) = stored;
    return;
  }
  NNCV_UNROLL
  for (int item = 0; item < pack_size; ++item)
    if (has(mask, item)) y.item<Stored>(offset + (item * y.strides.along[0])) = stored.items[item];
}

/// The integer that a value is stored as. A float is cut towards 0 and wraps, as on the CPU, and NaN is 0.
NNCV_INLINE int64_t to_integer(float value, Element element) {
  if (element == Element::boolean) return value != 0 ? 1 : 0;
  if (value != value) return 0;
  if (value >= 0x1p64F) return -1;
  if (value >= 0x1p63F) return static_cast<int64_t>(static_cast<uint64_t>(value));
  return static_cast<int64_t>(fmaxf(value, -0x1p63F));
}
NNCV_INLINE int64_t to_integer(int64_t value, Element) { return value; }

/// Kernels compute in float or in int64_t. Only the first kind meets tensors of floats.
template <class T>
NNCV_INLINE bool holds_floats(const Operand& x) {
  return sizeof(T) == sizeof(float) && (x.element == Element::float32 || x.element == Element::float16);
}

template <class T>
NNCV_INLINE T read(const Operand& x, int32_t offset) {
  return holds_floats<T>(x) ? static_cast<T>(read_float(x, offset)) : static_cast<T>(read_integer(x, offset));
}

template <class T>
NNCV_INLINE Pack<T> load(const Operand& x, const Axes& place, Mask mask) {
  const int32_t offset = dot(place, x.strides);
  if constexpr (sizeof(T) == sizeof(float))
    if (holds_floats<T>(x)) return load_floats(x, offset, mask);
  return pack_of<T>([&](int item) {
    return static_cast<T>(has(mask, item) ? read_integer(x, offset + (item * x.strides.along[0])) : 0);
  });
}

template <class T>
NNCV_INLINE void store(const Operand& y, const Axes& place, Mask mask, const Pack<T>& pack) {
  const int32_t offset = dot(place, y.strides);
  if constexpr (sizeof(T) == sizeof(float)) {
    if (y.element == Element::float32) return store_floats<float>(y, offset, mask, pack);
    if (y.element == Element::float16) return store_floats<Half>(y, offset, mask, pack);
  }
  NNCV_UNROLL
  for (int item = 0; item < pack_size; ++item)
    if (has(mask, item))
      write_integer(y, offset + (item * y.strides.along[0]), to_integer(pack.items[item], y.element));
}

}  // namespace nncv::cuda
