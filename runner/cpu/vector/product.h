// y[row][column] = the sum over k of rows[row][offsets[k]] * b[k][column]. With the right offsets, that is any
// matrix product and any convolution.
#pragma once

#include <cstddef>
#include <span>

#include "runner/cpu/vector/sink.h"

namespace nncv::cpu::vector {

using Offsets = std::span<const int64_t>;

/// How many floats a vector holds on this processor.
int64_t lane_count();

/// The rows of y that are summed at once.
inline constexpr int64_t tile_rows = 6;

/// The right operand is packed in panels of two vectors' worth of columns, and the last also takes an odd one. A panel
/// that begins at column c lies c * depth floats in.
struct Panels {
  explicit Panels(int64_t column_count)
      : columns(column_count),
        width(2 * lane_count()),
        padded((columns + (width / 2) - 1) / (width / 2) * (width / 2)),
        count(padded < width ? 1 : padded / width) {}

  /// The first column of a panel, or the end of the last.
  [[nodiscard]] int64_t start(int64_t panel) const { return panel < count ? panel * width : columns; }

  int64_t columns, width, padded, count;
};

/// Packs whole panels of the floats b[offsets[k] + column * stride], which need not be aligned. Each column is
/// multiplied by its scale, unless there are none.
void pack(const std::byte* b, Offsets offsets, int64_t stride, const float* scales, int64_t columns, float* panels);

/// The columns are those of whole panels.
void multiply(std::span<const float* const> rows, Offsets offsets, const float* panels, int64_t columns,
              const Sink& sink);

}  // namespace nncv::cpu::vector
