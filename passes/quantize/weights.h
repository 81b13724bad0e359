// Finds the weights of layers, and rounds them to integers.
#pragma once

#include "graph/build/emitter.h"
#include "graph/walk.h"

namespace nncv::quantizing {

/// A stored float32 operand of a layer.
struct Weight {
  /// Nothing for an input that is no weight of its layer, or is not stored.
  static std::optional<Weight> of(const Node& layer, int64_t input, const Uses& uses);

  Value stored;
  /// The stored axes, in the order in which the layer sees them.
  Ints order;
  /// Of the layer's view: the axis of its channels, and then the others as integer kernels run through them.
  Ints summing_order;
  /// Whether those kernels add the products of neighbours in 16 bits.
  bool is_summed_in_pairs;

  [[nodiscard]] Ints extents() const { return picked(stored.extents(), order); }
  [[nodiscard]] int64_t channel_axis() const { return summing_order[0]; }
  /// The same weight with its two axes swapped.
  [[nodiscard]] Weight transposed() const;
};

/// The operands of a DequantizeLinear.
struct Rounded {
  [[nodiscard]] Value dequantized(Emitter& op) const;

  Value integers, scales, zeros;
  int64_t axis, block = 0;
};

/// Signed bytes, with a scale for each channel. Where neighbours are summed in pairs, no pair's sum passes 128, because
/// ONNX Runtime and OpenVINO would saturate on AVX2. `least_scales` may be empty.
Rounded in_bytes(const Weight& weight, const Reals& least_scales = {});

/// A matrix in signed 4-bit numbers, with a scale for each block of a column.
Rounded in_nibbles(const Weight& weight);

}  // namespace nncv::quantizing
