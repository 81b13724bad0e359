#pragma once

#include <cstring>

#include "graph/tensors/tensor.h"
#include "runner/layout.h"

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

/// A tensor as it lies in a buffer.
struct View : Layout {
  Buffer* buffer = nullptr;
  DType dtype = DType::float32;

  template <class T = float>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(buffer->address + (start * size_of(dtype)));
  }
  /// A float of a constant.
  [[nodiscard]] float element(int64_t offset) const {
    float value = 0;
    std::memcpy(&value, data<char>() + (offset * int64_t{sizeof value}), sizeof value);
    return value;
  }

  /// The same memory, laid out anew.
  [[nodiscard]] View with(Layout layout) const { return {std::move(layout), buffer, dtype}; }
  [[nodiscard]] View reversed(int64_t axis) const {
    return with({extents, replaced(strides, axis, -strides[axis]), start + ((extents[axis] - 1) * strides[axis])});
  }
  /// Where the elements along some of the axes lie, in row-major order.
  [[nodiscard]] Ints offsets(const Ints& axes) const {
    return strided_positions(picked(extents, axes), picked(strides, axes));
  }
};
using Views = std::vector<View>;

}  // namespace nncv::cpu
