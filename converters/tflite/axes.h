// TFLite's images end in their channels, and core's have them after the batch.
#pragma once

#include "graph/build/emitter.h"
#include "passes/layout.h"

namespace nncv::tflite {

/// The orders from channels last to core's, and back.
inline Ints to_planes(int64_t rank) { return concat({0, rank - 1}, iota(1, rank - 1)); }
inline Ints from_planes(int64_t rank) { return concat(concat({0}, iota(2, rank)), {1}); }

/// Transposes, unless the order is empty. A weight stays one, so that kernels and writers see it as such.
inline Value rearranged(Emitter& op, const Value& x, const Ints& order) {
  if (order.empty()) return x;
  if (x.rank() != std::ssize(order))
    fail(code::shape_mismatch, "an operand of shape {} must have {} axes", x.shape(), order.size());
  return x.is_weight() ? transposed_weight(x, order) : op.transpose(x, order);
}

}  // namespace nncv::tflite
