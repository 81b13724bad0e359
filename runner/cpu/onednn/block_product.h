#pragma once

#include "runner/cpu/compiler.h"
#include "runner/cpu/quantized/stored_weight.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/onednn/library.h"

namespace nncv::cpu {

/// A product with a stored weight, for instructions that only oneDNN has kernels for: AMX, bfloat16, and VNNI without
/// AVX-512. It goes in blocks of one size, so that plans for all shapes share its code and its weights.
class BlockProduct {
 public:
  /// `x` is [rows..., depth...], with no gaps along its last axis. The weight's matrix is as `in_words` takes it.
  /// Nothing where nncv's own kernels are as quick.
  static std::optional<BlockProduct> of(Compiler& compiler, const View& x, int64_t row_axes, const StoredWeight& weight,
                                        const Ints& depth, const Layout& columns);

  struct Block {
    Share rows, columns;
    /// Of int32 or float32.
    const void* sums;
    int64_t stride;
  };
  /// Shares the work among threads, each of which calls `take` on the blocks that it has computed.
  void run(const std::function<void(const Block&)>& take) const;

  [[nodiscard]] const std::string& engine() const { return primitive_->name; }
  [[nodiscard]] Views views() const { return concat({x_, weights_}, scratch_); }

 private:
  BlockProduct() = default;

  [[nodiscard]] int64_t cost() const { return std::ssize(row_starts_) * block_.depth * columns_ / 16; }
  void gather(const Share& rows, char* to) const;

  onednn::Product block_{};
  std::shared_ptr<const onednn::Primitive> primitive_;
  View x_, weights_;
  /// In elements of x. A row is made of runs along its last axis.
  Ints row_starts_, run_starts_;
  int64_t columns_ = 0;
  /// For each thread: a block's rows, its sums, and what the primitive needs.
  Views scratch_;
  int64_t sums_at_ = 0, rest_at_ = 0;
};

}  // namespace nncv::cpu
