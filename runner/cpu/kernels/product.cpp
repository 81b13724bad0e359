#include "runner/cpu/kernels/product.h"

namespace nncv::cpu {
namespace {

// A block of rows stays in the second cache while all panels pass over it, and is long enough to repay fetching each.
constexpr int64_t block_floats = 48 << 10, least_block_rows = 48, most_block_rows = Product::most_piece_rows / 2;
// A chunk of panels is what a thread claims at a time, and what an epilogue then finds in the cache.
constexpr int64_t chunk_multiply_adds = 1 << 20, most_chunk_panels = 8;

/// The most threads that can split the rows evenly and still get a block each.
int64_t row_parts_for(int64_t threads, int64_t rows, int64_t panels) {
  int64_t parts = std::clamp<int64_t>(rows / least_block_rows, 1, threads);
  while (threads % parts != 0) --parts;
  return threads / parts <= panels ? parts : threads;
}

}  // namespace

Packed pack(Compiler& compiler, const View& b, int64_t item_axes, const std::vector<float>& scales) {
  const Ints starts = b.offsets(iota(0, item_axes)), offsets = b.offsets(iota(item_axes, b.rank() - 1));
  const vector::Panels panels(b.extents.back());
  const Ints extents = {std::ssize(starts), std::ssize(offsets) * panels.padded};
  const auto fill = [=](char* elements) {
    const int64_t depth = std::ssize(offsets), stride = b.strides.back();
    parallel_for(std::ssize(starts) * panels.count, 4 * depth * panels.width, [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) {
        const int64_t item = k / panels.count, column = panels.start(k % panels.count);
        vector::pack(b.data<std::byte>() + ((starts[item] + (column * stride)) * size_of(b.dtype)), offsets, stride,
                     scales.empty() ? nullptr : &scales[(item * panels.columns) + column],
                     panels.start((k % panels.count) + 1) - column,
                     reinterpret_cast<float*>(elements) + (item * extents[1]) + (column * depth));
      }
    });
  };
  // For a single run, fresh memory would cost more than the packing does.
  if (b.buffer->is_constant && compiler.use() == Use::often)
    return {compiler.program().laid_out(b, scaled_recipe({Recipe::panels, item_axes}, scales), DType::float32, extents,
                                        fill)};
  const View packed = compiler.program().allocate_floats(extents);
  compiler.add_step("pack", b.buffer->is_constant ? Views{packed} : Views{b, packed},
                    [=] { fill(packed.data<char>()); });
  return {packed};
}

Ints scaled_recipe(const Ints& recipe, const std::vector<float>& scales) {
  return concat(recipe, mapped(scales, [](float scale) -> int64_t { return std::bit_cast<int32_t>(scale); }));
}

Product::Product(const View& a, int64_t row_axes, int64_t columns)
    : rows_(product(first(a.extents, row_axes))),
      offsets_(a.offsets(iota(row_axes, a.rank()))),
      panels_(columns),
      tile_rows_(vector::registers().tile_rows) {
  for (const auto [axis, length] : Layout::runs({a}, iota(0, row_axes)))
    row_axes_.emplace_back(length, a.strides[axis]);
  if (row_axes_.empty()) row_axes_.emplace_back(1, 0);
  const int64_t depth = std::ssize(offsets_),
                block_rows = std::clamp(block_floats / depth, least_block_rows, most_block_rows);
  block_tiles_ = block_rows / tile_rows_;
  chunk_panels_ = std::clamp<int64_t>(chunk_multiply_adds / (std::min(rows_, block_rows) * depth * panels_.width), 1,
                                      most_chunk_panels);
}

// A few rows take as long as four, since each waits for its own sums.
int64_t Product::cost() const { return std::max<int64_t>(rows_, 4) * (std::ssize(offsets_) + 4) * panels_.padded / 4; }

void Product::run(const float* a, const float* b, const Target& target) const {
  const auto visit = [&](const Piece& piece) { multiply(a, b, target, piece); };
  for_each_piece(std::cref(visit));
}

void Product::run_rows(const float* a, const float* b, const Target& target, const Share& rows) const {
  const auto visit = [&](const Piece& piece) { multiply(a, b, target, piece); };
  cut_up(rows, 1, 1, std::cref(visit));
}

void Product::for_each_piece(const Visit& visit) const {
  const int64_t threads = most_parts(), row_parts = row_parts_for(threads, rows_, panels_.count);
  cut_up(Share(0, rows_), row_parts, threads / row_parts, visit);
}

void Product::multiply(const float* a, const float* b, const Target& target, const Piece& piece) const {
  const Target corner = target.at(piece.rows.begin, piece.columns.begin);
  vector::multiply({a, piece.starts}, offsets_, b + (piece.columns.begin * std::ssize(offsets_)), piece.columns.size(),
                   corner.sink);
  corner.finish(piece.rows.size(), piece.columns.size());
}

// Each part is cut into blocks of rows, and each of those into chunks of panels.
void Product::cut_up(const Share& rows, int64_t row_parts, int64_t column_parts, const Visit& visit) const {
  const int64_t tiles = units_in(rows.size(), tile_rows_), parts = row_parts * column_parts;
  const int64_t blocks = std::max<int64_t>(((tiles / row_parts) + (block_tiles_ / 2)) / block_tiles_, 1);
  const int64_t chunks = units_in(panels_.count, column_parts * chunk_panels_);
  for_each_of(parts * blocks * chunks, parts, [&](int64_t thread, int64_t item) {
    const int64_t part = item / chunks / blocks;
    const Share block(tiles, (part / column_parts * blocks) + (item / chunks % blocks), row_parts * blocks);
    const Share chunk(panels_.count, (part % column_parts * chunks) + (item % chunks), column_parts * chunks);
    if (block.size() == 0 || chunk.size() == 0) return;
    const int64_t row = block.begin * tile_rows_, height = std::min(block.end * tile_rows_, rows.size()) - row;

    std::array<int64_t, most_piece_rows> starts;
    const std::span located = std::span(starts).first(height);
    locate(rows.begin + row, located);
    visit({thread, Share(row, row + height), Share(panels_.start(chunk.begin), panels_.start(chunk.end)), located});
  });
}

void Product::locate(int64_t first_row, std::span<int64_t> starts) const {
  const Axis inner = row_axes_[0];
  for (int64_t done = 0; done < std::ssize(starts);) {
    int64_t start = 0, position = first_row + done;
    const int64_t end = std::min(std::ssize(starts), done + inner.extent - (position % inner.extent));
    for (const Axis& axis : row_axes_) {
      start += position % axis.extent * axis.stride;
      position /= axis.extent;
    }
    for (; done < end; ++done, start += inner.stride) starts[done] = start;
  }
}

}  // namespace nncv::cpu
