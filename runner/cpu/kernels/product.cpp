#include "runner/cpu/kernels/product.h"

namespace nncv::cpu {
namespace {

// A block of rows stays in the second cache while all panels pass over it, and is long enough to repay fetching each.
constexpr int64_t block_floats = 48 << 10, least_block_rows = 48, most_block_rows = 144;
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
  // For a single run, fresh memory would cost more than the packing does.
  const bool is_kept = b.buffer->is_constant && compiler.use() == Use::often;
  Program& program = compiler.program();
  const std::pair key(b.buffer, concat(concat({item_axes, b.start}, b.extents), b.strides));
  if (scales.empty() && program.laid_out.contains(key)) return {program.laid_out.at(key)};
  const View packed = is_kept ? program.reserve_floats(extents) : program.allocate_floats(extents);
  if (is_kept && scales.empty()) program.laid_out.emplace(key, packed);

  const auto work = [=] {
    const int64_t depth = std::ssize(offsets), stride = b.strides.back();
    parallel_for(std::ssize(starts) * panels.count, 4 * depth * panels.width, [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) {
        const int64_t item = k / panels.count, column = panels.start(k % panels.count);
        vector::pack(b.data<std::byte>() + ((starts[item] + (column * stride)) * size_of(b.dtype)), offsets, stride,
                     scales.empty() ? nullptr : &scales[(item * panels.columns) + column],
                     panels.start((k % panels.count) + 1) - column,
                     packed.data() + (item * packed.strides[0]) + (column * depth));
      }
    });
  };
  is_kept ? work() : compiler.add_step("pack", b.buffer->is_constant ? Views{packed} : Views{b, packed}, work);
  return {packed};
}

Product::Product(const View& a, int64_t row_axes, int64_t columns)
    : rows_(product(first(a.extents, row_axes))), offsets_(a.offsets(iota(row_axes, a.rank()))), panels_(columns) {
  for (const auto [axis, length] : Layout::runs({a}, iota(0, row_axes)))
    row_axes_.emplace_back(length, a.strides[axis]);
  if (row_axes_.empty()) row_axes_.emplace_back(1, 0);
  const int64_t depth = std::ssize(offsets_),
                block_rows = std::clamp(block_floats / depth, least_block_rows, most_block_rows);
  block_tiles_ = block_rows / vector::tile_rows;
  chunk_panels_ = std::clamp<int64_t>(chunk_multiply_adds / (std::min(rows_, block_rows) * depth * panels_.width), 1,
                                      most_chunk_panels);
}

// A few rows take as long as four, since each waits for its own sums.
int64_t Product::cost() const { return std::max<int64_t>(rows_, 4) * (std::ssize(offsets_) + 4) * panels_.padded / 4; }

void Product::run(const float* a, const float* b, const Target& target) const {
  const int64_t threads = threads_for(cost()), row_parts = row_parts_for(threads, rows_, panels_.count);
  run_in_parts(a, b, target, Share(0, rows_), row_parts, threads / row_parts);
}

void Product::run_rows(const float* a, const float* b, const Target& target, const Share& rows) const {
  run_in_parts(a, b, target, rows, 1, 1);
}

// Each part is cut into blocks of rows, and each of those into chunks of panels.
void Product::run_in_parts(const float* a, const float* b, const Target& target, const Share& rows, int64_t row_parts,
                           int64_t column_parts) const {
  const int64_t depth = std::ssize(offsets_), tiles = units_in(rows.size(), vector::tile_rows),
                parts = row_parts * column_parts;
  const int64_t blocks = std::max<int64_t>(((tiles / row_parts) + (block_tiles_ / 2)) / block_tiles_, 1);
  const int64_t chunks = units_in(panels_.count, column_parts * chunk_panels_);
  for_each_of(parts * blocks * chunks, parts, [&](int64_t, int64_t item) {
    const int64_t part = item / chunks / blocks;
    const Share block(tiles, (part / column_parts * blocks) + (item / chunks % blocks), row_parts * blocks);
    const Share chunk(panels_.count, (part % column_parts * chunks) + (item % chunks), column_parts * chunks);
    if (block.size() == 0 || chunk.size() == 0) return;
    const int64_t row = block.begin * vector::tile_rows,
                  height = std::min(block.end * vector::tile_rows, rows.size()) - row;
    const int64_t column = panels_.start(chunk.begin), width = panels_.start(chunk.end) - column;

    std::array<const float*, 2 * most_block_rows> starts;
    const std::span located = std::span(starts).first(height);
    locate(a, rows.begin + row, located);
    const Target corner = target.at(row, column);
    vector::multiply(located, offsets_, b + (column * depth), width, corner.sink);
    corner.finish(height, width);
  });
}

void Product::locate(const float* a, int64_t first_row, std::span<const float*> rows) const {
  const Axis inner = row_axes_[0];
  for (int64_t done = 0; done < std::ssize(rows);) {
    const float* start = a;
    int64_t position = first_row + done;
    const int64_t end = std::min(std::ssize(rows), done + inner.extent - (position % inner.extent));
    for (const Axis& axis : row_axes_) {
      start += position % axis.extent * axis.stride;
      position /= axis.extent;
    }
    for (; done < end; ++done, start += inner.stride) rows[done] = start;
  }
}

}  // namespace nncv::cpu
