#pragma once

#include "runner/cpu/fusion/epilogue.h"
#include "runner/cpu/quantized/coding.h"
#include "runner/cpu/vector/integer_product.h"

namespace nncv::cpu {

/// Where the sums of a product of integers go: as far down the graph as one step can take them.
class Outlet {
 public:
  // Each takes the order of the result's axes, whose last is that of the columns.
  /// For a node that gives its sums as they are.
  static Outlet for_sums(Compiler& compiler, const Value& sums, const Ints& order);
  /// For one that gives floats: each column's sums times its scale, plus a bias that is known or absent.
  static Outlet for_floats(Compiler& compiler, const Value& floats, const Ints& order, const Reals& scales,
                           const Value& bias);
  /// For one that gives bytes: the sums times a factor are steps from their zero.
  static Outlet for_bytes(Compiler& compiler, const CodedValue& bytes, const Ints& order, const Reals& factors,
                          const Reals& shifts = {});

  [[nodiscard]] Views views() const { return epilogue_ ? epilogue_->views() : Views{y_}; }

  /// `offsets` has one for each column of the whole result.
  [[nodiscard]] vector::SumSink sink_at(int64_t row, int64_t column, const int32_t* offsets) const;
  /// To be called for each block that has been written.
  void finish(int64_t row, int64_t column, int64_t rows, int64_t columns) const {
    if (epilogue_) epilogue_->target().at(row, column).finish(rows, columns);
  }

 private:
  Outlet(vector::SumSink::Kind kind, const Reals& scales, const Reals& shifts);

  vector::SumSink::Kind kind_;
  int64_t columns_;
  std::vector<float> scales_, shifts_;
  vector::Coding coding_{};
  View y_;
  std::optional<Epilogue> epilogue_;
};

}  // namespace nncv::cpu
