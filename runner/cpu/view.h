#pragma once

#include "graph/tensor.h"

namespace nncv::cpu {

/// Memory that a program uses. One in the arena gets its address only when the whole program is known.
struct Buffer {
  int64_t size = 0;
  char* address = nullptr;
  int64_t first_step = -1, last_step = -1;
  /// Whether it holds a value in a second layout, for whoever may ask for that later.
  bool is_copy = false;
};

/// A tensor as it lies in a buffer. Strides cover every layout in use, channels-last too, so transposing, slicing and
/// broadcasting only make another view.
struct View {
  Buffer* buffer;
  DType dtype;
  Ints extents, strides;
  int64_t start = 0;

  template <class T = float>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(buffer->address + (start * size_of(dtype)));
  }
  [[nodiscard]] int64_t rank() const { return std::ssize(extents); }
  [[nodiscard]] int64_t count() const { return product(extents); }

  /// The axes from outermost to innermost in memory.
  [[nodiscard]] Ints order() const;
  /// Whether the elements follow each other without a gap when the axes are taken in this order.
  [[nodiscard]] bool is_dense(const Ints& axes) const;

  [[nodiscard]] View transposed(const Ints& axes) const {
    return {buffer, dtype, picked(extents, axes), picked(strides, axes), start};
  }
  [[nodiscard]] View sliced(int64_t axis, int64_t from, int64_t length) const {
    return {buffer, dtype, replaced(extents, axis, length), strides, start + (from * strides[axis])};
  }
  [[nodiscard]] View broadcast(const Ints& to) const;
  /// Nothing where strides cannot say it.
  [[nodiscard]] std::optional<View> reshaped(const Ints& to) const;
};

inline Ints row_major(int64_t rank) { return iota(0, rank); }
inline Ints channels_last(int64_t rank) { return concat(erased(iota(0, rank), 1), {1}); }

/// The strides of a dense array whose axes lie in this order.
Ints strides_in(const Ints& order, const Ints& extents);

}  // namespace nncv::cpu
