#pragma once

#include "converters/paddle/lower/operands.h"

namespace nncv::paddle {

/// How a convolution or a pool slides over the axes after the channels. Every list has an entry for each.
struct Window {
  /// Reads the op's attributes. Only a convolution has dilations.
  Window(const Lowering& op, const Value& x, Ints kernel_sizes);

  [[nodiscard]] int64_t rank() const { return std::ssize(kernel); }
  [[nodiscard]] int64_t span(int64_t axis) const { return ((kernel[axis] - 1) * dilations[axis]) + 1; }
  /// As attributes of a core op.
  [[nodiscard]] Attributes attributes() const;

  Ints kernel, strides, dilations;
  /// With the algorithm SAME, these may depend on free sizes.
  Shape before, after;
};

}  // namespace nncv::paddle
