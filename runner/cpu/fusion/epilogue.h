#pragma once

#include "runner/cpu/fusion/chain.h"
#include "runner/cpu/vector/sink.h"

namespace nncv::cpu {

/// How a kernel sees a tensor as a list of matrices. Of these axes, the first few pick a matrix and the last few its
/// column.
struct Grid {
  Ints axes;
  int64_t item_axes = 0, column_axes = 1;
};

struct Matrices {
  /// Nothing where strides cannot say it.
  static std::optional<Matrices> of(const View& view, const Grid& grid);
  [[nodiscard]] vector::Matrix operator[](int64_t item) const {
    return {view.data() + starts[item], row_stride, column_stride};
  }

  View view;
  Ints starts;
  int64_t row_stride, column_stride;
};

class Epilogue;

/// A corner of a result that a kernel is about to write.
struct Target {
  [[nodiscard]] Target at(int64_t rows, int64_t columns) const {
    return {sink.at(rows, columns), epilogue, item, row + rows, column + columns};
  }
  /// Does what the sink could not, to a block that was just written.
  void finish(int64_t rows, int64_t columns) const;

  vector::Sink sink;
  const Epilogue* epilogue = nullptr;
  int64_t item = 0, row = 0, column = 0;
};

/// The element-wise nodes after a kernel, which it applies while its results are in registers or in the cache.
class Epilogue {
 public:
  /// What a kernel can do by itself. Each includes those before it.
  enum class Ability { nothing, sink, scaled_weights };

  /// Absorbs the nodes after `sums`. The bias has a value for each column, or is absent.
  Epilogue(Compiler& compiler, Value sums, Grid grid, Ability ability, const Value& bias = {});

  [[nodiscard]] const Value& result() const { return result_; }
  /// What the kernel must multiply each column's weights with. Empty for none.
  [[nodiscard]] const std::vector<float>& scales() const { return scales_; }

  /// Makes room for the result, in this order if the kernel can write that.
  void allocate(Compiler& compiler, const Ints& order);
  [[nodiscard]] const View& output() const { return y_->view; }
  [[nodiscard]] Views operands() const;
  [[nodiscard]] Views views() const { return concat(operands(), {output()}); }

  [[nodiscard]] Target target(int64_t item = 0) const { return target_in((*y_)[item], item, 0); }
  /// For a result that is kept only in scratch memory, which holds it from this row on.
  [[nodiscard]] Target target_in(const vector::Matrix& y, int64_t item, int64_t row) const;

 private:
  friend Target;

  void absorb_column_maps(Compiler& compiler, Ability ability, const Value& bias);
  void absorb_addend(Compiler& compiler);
  void absorb_bounds(Compiler& compiler);
  void absorb(Compiler& compiler, const Node& node);
  [[nodiscard]] std::optional<Matrices> in_rows(const View& view) const;

  Value result_;
  Grid grid_;
  std::vector<float> scales_;
  std::optional<View> bias_;
  std::optional<Matrices> addend_, y_;
  vector::Sink bounds_;
  Instructions instructions_;
  std::vector<Matrices> operands_;
};

}  // namespace nncv::cpu
