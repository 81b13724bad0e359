#pragma once

#include "converters/paddle/lower/operands.h"

namespace nncv::paddle {

/// Runs of these lengths lie back to back. Gives the run that each position is in.
inline Value owners_of(Emitter& op, const Value& positions, const Value& lengths) {
  const Value ends = op.emit("CumSum", {op.cast(lengths, DType::int64), scalar(DType::int64, 0)});
  return count_of(op, op.binary("GreaterOrEqual", op.unsqueeze(positions, {1}), ends), {1});
}

/// The image of each row, given how many rows each image has. Without counts, all lie in the first.
inline Value images_of(Emitter& op, const Value& rows, const Value& counts) {
  return counts ? owners_of(op, op.range(rows.dim(0)), counts) : op.full({rows.dim(0)}, DType::int64, 0);
}

/// Whether each row is of each image, as [images, rows].
inline Value memberships(Emitter& op, const Value& images, const Value& counts) {
  return op.binary("Equal", op.unsqueeze(op.range(counts ? counts.dim(0) : 1), {1}), images);
}

}  // namespace nncv::paddle
