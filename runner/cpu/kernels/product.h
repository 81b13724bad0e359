// Matrix products, cut up for the caches and the threads. Convolutions and recurrent layers are made of them too.
#pragma once

#include "runner/cpu/fusion/epilogue.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/product.h"

namespace nncv::cpu {

/// Right operands in the layout that products read, as [item, floats].
struct Packed {
  [[nodiscard]] const float* operator[](int64_t item) const { return view.data() + (item * view.strides[0]); }
  View view;
};

/// Lays out a tensor of [items..., depth..., columns] for products: now if it is a constant that is worth keeping so,
/// and else in a step. Each column of each item is multiplied by its scale, unless there are none.
Packed pack(Compiler& compiler, const View& b, int64_t item_axes, const std::vector<float>& scales = {});

/// For the store to tell weights apart that were packed with different scales.
Ints scaled_recipe(const Ints& recipe, const std::vector<float>& scales);

class Product {
 public:
  /// The left operand is a tensor of [rows..., depth...], of which only the extents and strides count.
  Product(const View& a, int64_t row_axes, int64_t columns);

  /// Shares the work among threads where that pays.
  void run(const float* a, const float* b, const Target& target) const;
  /// Computes some rows on this thread, the first of them at the target.
  void run_rows(const float* a, const float* b, const Target& target, const Share& rows) const;

  static constexpr int64_t most_piece_rows = 288;

  /// Some rows and some whole panels, for one thread.
  struct Piece {
    int64_t part;
    Share rows, columns;
    /// Where each of the rows begins in the left operand, in elements.
    vector::Offsets starts;
  };
  using Visit = std::function<void(const Piece&)>;
  /// For a product of other numbers than floats. There are at most `most_parts()` parts.
  void for_each_piece(const Visit& visit) const;
  [[nodiscard]] int64_t most_parts() const { return threads_for(cost()); }

  [[nodiscard]] vector::Offsets offsets() const { return offsets_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] int64_t cost() const;

 private:
  void cut_up(const Share& rows, int64_t row_parts, int64_t column_parts, const Visit& visit) const;
  void multiply(const float* a, const float* b, const Target& target, const Piece& piece) const;
  void locate(int64_t first_row, std::span<int64_t> starts) const;

  struct Axis {
    int64_t extent, stride;
  };
  /// From the inside out.
  std::vector<Axis> row_axes_;
  int64_t rows_;
  Ints offsets_;
  vector::Panels panels_;
  int64_t tile_rows_, block_tiles_, chunk_panels_;
};

/// Whether a left operand is as quick to read where it lies as from a copy with this axis of its depth innermost.
inline bool reads_well(const View& a, int64_t axis) {
  constexpr int64_t few_streams = 8, first_cache_floats = 8192;
  return std::abs(a.strides[axis]) <= 2 || a.extents[axis] <= few_streams || a.count() <= first_cache_floats;
}

/// Calls `run(item)` for products of one size. Threads take whole ones if there are enough to go round, and else share
/// each.
void for_each_item(int64_t count, const Product& product, const auto& run) {
  const int64_t threads = threads_for(count * product.cost());
  const int64_t parts = count % threads == 0 || count > 4 * threads ? threads : 1;
  for_each_of(count, parts, [&](int64_t, int64_t item) { run(item); });
}

}  // namespace nncv::cpu
