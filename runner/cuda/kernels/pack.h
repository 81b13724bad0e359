// A thread takes eight neighbours at once. They move 16 bytes at a time where memory allows it, and share the cost of
// finding their place.
#pragma once

#include "runner/cuda/kernels/access.h"

namespace nncv::cuda {

inline constexpr int pack_size = 8, pack_alignment = 16;

template <class T>
struct alignas(pack_alignment) Pack {
  T items[pack_size];
};

/// A bit for each item of a pack that exists.
using Mask = uint32_t;
inline constexpr Mask whole_pack = (1 << pack_size) - 1;

/// For a pack that begins so many items before the end.
NNCV_INLINE Mask first_items(int32_t left) { return left >= pack_size ? whole_pack : (Mask{1} << left) - 1; }

NNCV_INLINE bool has(Mask mask, int item) { return ((mask >> item) & 1) != 0; }

template <class T, class Make>
NNCV_INLINE Pack<T> pack_of(Make make) {
  Pack<T> pack;
  NNCV_UNROLL
  for (int item = 0; item < pack_size; ++item) pack.items[item] = make(item);
  return pack;
}

/// Where the items of a pack lie in a tensor.
struct Span {
  int32_t offset, step;
  Mask mask;
};

template <class Stored>
NNCV_INLINE bool moves_at_once(const Operand& x, const Span& span) {
  return span.mask == whole_pack && span.step == 1 && x.locate<Stored>(span.offset) % pack_alignment == 0;
}

template <class Stored>
NNCV_INLINE Pack<float> load_at_once(const Operand& x, int32_t offset) {
  const Pack<Stored> stored = at<Pack<Stored>>(x.locate<Stored>(offset));
  return pack_of<float>([&](int item) { return static_cast<float>(stored.items[item]); });
}

template <class Stored>
NNCV_INLINE Pack<float> load_floats(const Operand& x, const Span& span) {
  if (moves_at_once<Stored>(x, span)) return load_at_once<Stored>(x, span.offset);
  return pack_of<float>([&](int item) {
    return has(span.mask, item) ? static_cast<float>(x.item<Stored>(span.offset + (item * span.step))) : 0.0F;
  });
}

/// Items that do not exist are 0.
NNCV_INLINE Pack<float> load_floats(const Operand& x, const Span& span) {
  return x.element == Element::float32 ? load_floats<float>(x, span) : load_floats<Half>(x, span);
}

NNCV_INLINE Pack<float> load_floats(const Operand& x, int32_t offset, Mask mask) {
  return load_floats(x, {offset, x.strides.along[0], mask});
}

template <class Stored>
NNCV_INLINE void store_floats(const Operand& y, const Span& span, const Pack<float>& pack) {
  const Pack<Stored> stored = pack_of<Stored>([&](int item) { return static_cast<Stored>(pack.items[item]); });
  if (moves_at_once<Stored>(y, span)) {
    at<Pack<Stored>>(y.locate<Stored>(span.offset)) = stored;
    return;
  }
  NNCV_UNROLL
  for (int item = 0; item < pack_size; ++item)
    if (has(span.mask, item)) y.item<Stored>(span.offset + (item * span.step)) = stored.items[item];
}

NNCV_INLINE void store_floats(const Operand& y, const Span& span, const Pack<float>& pack) {
  y.element == Element::float32 ? store_floats<float>(y, span, pack) : store_floats<Half>(y, span, pack);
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
  if constexpr (sizeof(T) == sizeof(float))
    if (holds_floats<T>(y)) return store_floats(y, {offset, y.strides.along[0], mask}, pack);
  NNCV_UNROLL
  for (int item = 0; item < pack_size; ++item)
    if (has(mask, item))
      write_integer(y, offset + (item * y.strides.along[0]), to_integer(pack.items[item], y.element));
}

}  // namespace nncv::cuda
