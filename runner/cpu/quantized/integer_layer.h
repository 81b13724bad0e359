#pragma once

#include "runner/cpu/quantized/outlet.h"
#include "runner/cpu/quantized/stored_weight.h"

namespace nncv::cpu {

/// A product or a convolution of bytes with a stored weight of them, however the model spells it.
struct IntegerLayer {
  static std::optional<IntegerLayer> of(Compiler& compiler, const Node& node);

  [[nodiscard]] int64_t columns() const { return weight.layout.extents[column_axis]; }
  /// For each column, once the weight's integers have been made signed.
  [[nodiscard]] Ints weight_zeros() const;

  Value x;
  View x_zero;
  StoredWeight weight;
  /// That of the weight.
  int64_t column_axis;
  /// What each column's sum starts from, or nothing.
  Ints integer_bias = {};
  std::function<Outlet(const Ints& order)> outlet = {};
};

}  // namespace nncv::cpu
