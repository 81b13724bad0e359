#pragma once

#include "graph/build/emitter.h"

namespace nncv::paddle {

/// Runs of these lengths lie back to back. Gives the run that each position is in.
inline Value owners_of(Emitter& op, const Value& positions, const Value& lengths) {
  const Value ends = op.emit("CumSum", {op.cast(lengths, DType::int64), scalar(DType::int64, 0)});
  const Value is_later = op.binary("GreaterOrEqual", op.unsqueeze(positions, {1}), ends);
  return op.reduce("ReduceSum", op.cast(is_later, DType::int64), {1}, false);
}

}  // namespace nncv::paddle
