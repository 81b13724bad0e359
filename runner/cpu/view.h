#pragma once

#include <cstring>

#include "graph/tensor.h"

namespace nncv::cpu {

/// Memory that a program uses. One in the arena gets its address only when the whole program is known.
struct Buffer {
  int64_t size = 0;
  char* address = nullptr;
  int64_t first_step = -1, last_step = -1;
  /// Whether its contents are known while compiling. Then it may be unaligned, until a step names it.
  bool is_constant = false;
  bool is_in_arena = false;
  /// The part of the work that has it to itself, or -1.
  int64_t owner = -1;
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
  /// A float of a constant.
  [[nodiscard]] float element(int64_t offset) const {
    float value = 0;
    std::memcpy(&value, data<char>() + (offset * sizeof value), sizeof value);
    return value;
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
  [[nodiscard]] View reversed(int64_t axis) const {
    return {buffer, dtype, extents, replaced(strides, axis, -strides[axis]),
            start + ((extents[axis] - 1) * strides[axis])};
  }
  /// Where the elements along some of the axes lie, in row-major order.
  [[nodiscard]] Ints offsets(const Ints& axes) const {
    return strided_positions(picked(extents, axes), picked(strides, axes));
  }
  [[nodiscard]] View broadcast(const Ints& to) const;
  /// Nothing where strides cannot say it.
  [[nodiscard]] std::optional<View> reshaped(const Ints& to) const;
};

using Views = std::vector<View>;

inline Ints row_major(int64_t rank) { return iota(0, rank); }
inline Ints channels_last(int64_t rank) { return concat(erased(iota(0, rank), 1), {1}); }

/// The strides of a dense array whose axes lie in this order.
Ints strides_in(const Ints& order, const Ints& extents);

}  // namespace nncv::cpu
