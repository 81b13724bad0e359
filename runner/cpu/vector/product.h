// y[row][column] = the sum over k of rows[row][offsets[k]] * b[k][column]. With the right offsets, that is any
// matrix product and any convolution.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "runner/cpu/vector/sink.h"

namespace nncv::cpu::vector {

using Offsets = std::span<const int64_t>;

/// Rows that may lie anywhere.
template <class T>
struct Rows {
  [[nodiscard]] const T* operator[](int64_t row) const { return data + starts.data()[row]; }
  [[nodiscard]] int64_t size() const { return std::ssize(starts); }

  const T* data;
  Offsets starts;
};

/// What this processor's vector registers hold.
struct Registers {
  /// The floats in one.
  int64_t lanes;
  /// The sums that a product keeps in them: so many rows of y, each so many vectors wide.
  int64_t tile_rows, tile_vectors;
};

Registers registers();
inline int64_t lane_count() { return registers().lanes; }

/// The right operand is packed in panels as wide as a tile, and the last also takes a single vector that is left over.
/// A panel that begins at column c lies c * depth floats in.
struct Panels {
  explicit Panels(int64_t column_count, const Registers& machine = registers())
      : columns(column_count),
        width(machine.tile_vectors * machine.lanes),
        padded((columns + machine.lanes - 1) / machine.lanes * machine.lanes),
        count(std::max<int64_t>((padded + width - (2 * machine.lanes)) / width, 1)) {}

  /// The first column of a panel, or the end of the last.
  [[nodiscard]] int64_t start(int64_t panel) const { return panel < count ? panel * width : columns; }

  int64_t columns, width, padded, count;
};

/// Packs whole panels of the floats b[offsets[k] + column * stride], which need not be aligned. Each column is
/// multiplied by its scale, unless there are none.
void pack(const std::byte* b, Offsets offsets, int64_t stride, const float* scales, int64_t columns, float* panels);

/// The columns are those of whole panels.
void multiply(Rows<float> rows, Offsets offsets, const float* panels, int64_t columns, const Sink& sink);

/// The same for a right operand that is not packed. Its rows lie `stride` apart, and can be read to whole vectors.
void multiply_in_place(Rows<float> rows, Offsets offsets, const float* b, int64_t stride, int64_t columns,
                       const Sink& sink);

}  // namespace nncv::cpu::vector
