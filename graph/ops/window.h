#pragma once

#include "graph/ops/inference.h"

namespace nncv::ops {

/// How a convolution or a pool slides over the axes after the batch and the channels.
struct Window {
  Ints kernel, strides, dilations;
  /// All beginnings, then all ends.
  Ints pads;

  /// Reads a node's attributes, with defaults for those that are absent.
  explicit Window(const AttributeReader& attributes) : Window(attributes, attributes.integers("kernel_shape")) {}
  Window(const AttributeReader& attributes, Ints kernel_shape);

  /// Refuses lists that do not cover this many axes, or that hold numbers which make no sense.
  void check(int64_t axes) const;

  [[nodiscard]] int64_t rank() const { return std::ssize(kernel); }
  /// The distance from a window's first element to just past its last.
  [[nodiscard]] int64_t span(int64_t axis) const { return (Dim(kernel[axis] - 1) * dilations[axis] + 1).value(); }
  [[nodiscard]] Ints pads_before() const { return first(pads, rank()); }
  [[nodiscard]] Ints pads_after() const { return drop(pads, rank()); }
};

/// The attributes of every windowed op, and some more.
Attributes window_attributes(const Attributes& more);

/// Checks a node's window against the first input, and stores all its attributes.
Window checked_window(Inference& in);

/// Stores explicit pads that add up to these totals, if they are fixed. The odd unit goes to the end or the beginning.
void split_pads(Inference& in, const Shape& totals, bool odd_unit_last);

/// The output's sizes on the axes that the window slides over.
Shape slide_window(Inference& in);

/// The smallest shape that a pool with this window turns into `pooled`.
Shape unpooled_shape(Shape pooled, const Window& window);

/// The shape of a convolution of the first input with a weight.
Shape convolution_shape(Inference& in, const Shape& weight);

/// For each element of a convolution's result, one for each element of a filter. `weight` is the input that holds them.
template <int64_t weight>
Dim convolution_multiply_adds(const Node& node) {
  return product(node.outputs[0].shape()) * product(drop(node.inputs[weight].shape(), 1));
}

}  // namespace nncv::ops
