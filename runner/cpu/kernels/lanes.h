#pragma once

#include "runner/cpu/runtime/memory.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/runtime/view.h"

namespace nncv::cpu {

/// A dense array as [outer, length, inner], to be worked on along the middle.
struct Lanes {
  static constexpr int64_t block = 64;

  static Lanes along(const View& dense, int64_t axis) {
    const int64_t length = dense.extents[axis], inner = dense.strides[axis];
    return {dense.count() / length / inner, length, inner};
  }

  /// Shares blocks of neighbouring lanes among threads, as `work(row, first_column, columns)`.
  void for_each(int64_t element_cost, const auto& work) const {
    const int64_t blocks = units_in(inner, block);
    parallel_for(outer * blocks, element_cost * length * std::min(block, inner), [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) {
        const int64_t column = k % blocks * block;
        work(k / blocks, column, std::min(block, inner - column));
      }
    });
  }

  [[nodiscard]] int64_t start(int64_t row, int64_t column) const { return (row * length * inner) + column; }

  int64_t outer, length, inner;
};

}  // namespace nncv::cpu
