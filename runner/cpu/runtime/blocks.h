#pragma once

#include <array>

#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/runtime/view.h"
#include "runner/cpu/vector/instructions.h"

namespace nncv::cpu {

/// Walks views of the same extents together, in the first one's memory order, a matrix of each at a time.
class Blocks {
 public:
  static constexpr size_t most_views = 10;
  using Offsets = std::array<int64_t, most_views>;

  struct Block {
    const Blocks& whole;
    Offsets offsets;
    int64_t rows, columns;

    template <class T>
    [[nodiscard]] T* row(size_t view, int64_t index) const {
      const View& source = whole.views_[view];
      return reinterpret_cast<T*>(source.buffer->address) + source.start + offsets[view] +
             (index * whole.rows_.strides[view]);
    }
    /// How far apart a view's elements lie within a row.
    [[nodiscard]] int64_t step(size_t view) const { return whole.columns_.strides[view]; }
    [[nodiscard]] vector::Matrix matrix(size_t view) const {
      return {row<float>(view, 0), whole.rows_.strides[view], step(view)};
    }
  };

  explicit Blocks(Views views);

  /// Shares the blocks among threads, if at `cost` operations an element that pays.
  void for_each(int64_t cost, const auto& visit) const {
    const int64_t parts = threads_for(all_rows_ * columns_.extent * cost);
    const bool shares_rows = all_rows_ >= 8 * parts || all_rows_ > columns_.extent;
    in_parts(parts, [&](int64_t part) {
      const Share rows = shares_rows ? Share(all_rows_, part, parts) : Share(0, all_rows_);
      const Share columns = shares_rows ? Share(0, columns_.extent) : Share(columns_.extent, part, parts);
      for (int64_t row = rows.begin, count = 0; row < rows.end && columns.size() > 0; row += count) {
        count = std::min(rows_.extent - (row % rows_.extent), rows.end - row);
        visit(Block{*this, offsets_at(row, columns.begin), count, columns.size()});
      }
    });
  }

 private:
  struct Axis {
    int64_t extent = 1;
    Offsets strides = {};
  };

  [[nodiscard]] Offsets offsets_at(int64_t row, int64_t column) const;

  Views views_;
  Axis columns_, rows_;
  /// From the inside out.
  std::vector<Axis> outer_;
  int64_t all_rows_;
};

/// The layout of the operand that fills the most memory, which an element-wise result keeps.
Ints prevailing_order(const Views& operands);

/// A step that copies between views of the same extents and type.
std::function<void()> copying(const View& from, const View& to);

}  // namespace nncv::cpu
