#include "runner/cpu/onednn/block_product.h"

#include "runner/cpu/vector/integer_product.h"

namespace nncv::cpu {
namespace {

// AMX works on tiles of 16 rows and 16 columns, and a call must be long enough to repay setting them up.
constexpr int64_t block_rows = 64, least_rows = 48, least_depth = 256, column_step = 16, most_block_columns = 256;

bool has_instructions_for([[maybe_unused]] onednn::Product::Kind kind) {
#ifdef __x86_64__
  if (kind == onednn::Product::Kind::bfloat16) return __builtin_cpu_supports("avx512bf16");
  return __builtin_cpu_supports("amx-int8") ||
         (__builtin_cpu_supports("avxvnni") && vector::byte_sums() != vector::ByteSums::in_fours);
#else
  return false;
#endif
}

}  // namespace

std::optional<BlockProduct> BlockProduct::of(Compiler& compiler, const View& x, int64_t row_axes,
                                             const StoredWeight& weight, const Ints& depth, const Layout& columns) {
  const auto kind = x.dtype == DType::bfloat16 ? onednn::Product::Kind::bfloat16 : onednn::Product::Kind::bytes;
  const int64_t count = columns.extents[0], blocks = units_in(count, most_block_columns);
  const bool is_large =
      product(first(x.extents, row_axes)) >= least_rows && std::ssize(depth) >= least_depth && count >= column_step;
  if (compiler.use() != Use::often || !is_large || !has_instructions_for(kind)) return std::nullopt;

  BlockProduct made;
  const onednn::Product& block =
      made.block_ = {kind, block_rows, std::ssize(depth), rounded_up(units_in(count, blocks), column_step)};
  made.primitive_ = onednn::library().product(block);
  if (!made.primitive_) return std::nullopt;
  made.x_ = x;
  made.row_starts_ = x.offsets(iota(0, row_axes));
  made.run_starts_ = x.offsets(iota(row_axes, x.rank() - 1));
  made.columns_ = count;

  const int64_t block_bytes = rounded_up(made.primitive_->weight_bytes, cache_line);
  const WeightStore::Order order{
      weight.numbers,
      concat(StoredWeight::recipe(Recipe::onednn_layout, depth, columns), made.primitive_->weight_layout),
      DType::uint8,
      {units_in(count, block.columns), block_bytes}};
  Program& program = compiler.program();
  made.weights_ = program.hold(program.weights().provide(order, [&](char* elements) {
    const StoredWeight at_hand{weight.numbers.transient(), weight.layout};
    for (int64_t start = 0; start < count; start += block.columns, elements += block_bytes) {
      const Tensor matrix =
          at_hand.as_matrix(depth, columns.sliced(0, start, std::min(block.columns, count - start)), block.columns);
      made.primitive_->lay_out(matrix.bytes().data(), elements);
    }
  }));

  made.sums_at_ = rounded_up(block.rows * block.depth * size_of(x.dtype), cache_line);
  made.rest_at_ = made.sums_at_ + (block.rows * block.columns * 4);
  made.scratch_ =
      program.allocate_scratch(threads_for(made.cost()), {units_in(made.rest_at_ + made.primitive_->scratch_bytes, 4)});
  return made;
}

void BlockProduct::gather(const Share& rows, char* to) const {
  const int64_t size = size_of(x_.dtype), run_bytes = x_.extents.back() * size;
  const char* x = x_.data<char>();
  for (int64_t row = rows.begin; row < rows.end; ++row)
    for (const int64_t run : run_starts_) to = std::copy_n(x + ((row_starts_[row] + run) * size), run_bytes, to);
}

void BlockProduct::run(const std::function<void(const Block&)>& take) const {
  const int64_t across = weights_.extents[0], down = units_in(std::ssize(row_starts_), block_.rows);
  Ints gathered(std::min(std::ssize(scratch_), threads_for(cost())), -1);
  for_each_of(down * across, std::ssize(gathered), [&](int64_t part, int64_t item) {
    const int64_t row = item / across * block_.rows, column = item % across * block_.columns;
    const Share rows(row, std::min(row + block_.rows, std::ssize(row_starts_)));
    char* scratch = scratch_[part].data<char>();
    // The rows that a last block lacks keep what they held, and their sums are not read.
    if (std::exchange(gathered[part], row) != row) gather(rows, scratch);
    primitive_->run(scratch, weights_.data<char>() + (item % across * weights_.strides[0]), nullptr, scratch + sums_at_,
                    scratch + rest_at_);
    take({rows, Share(column, std::min(column + block_.columns, columns_)), scratch + sums_at_, block_.columns});
  });
}

}  // namespace nncv::cpu
