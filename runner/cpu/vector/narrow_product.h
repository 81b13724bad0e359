// Products of floats with weights that stay in 16, 8 or 4 bits.
#pragma once

#include <cstdint>

#include "runner/cpu/vector/sink.h"

namespace nncv::cpu::vector {

enum class Narrow : uint8_t { float16, bfloat16, int8, int4 };

constexpr int64_t numbers_in_word(Narrow type) { return type == Narrow::int4 ? 8 : (type == Narrow::int8 ? 4 : 2); }

/// One of the `Panels` of a matrix. A word holds neighbours along the depth, from its low bits up. An integer stands
/// for (integer - zero) * scale, and those two have a row for each block of the depth.
struct NarrowPanel {
  Narrow type;
  const int32_t* words;
  /// The zeros may be null.
  const float *scales, *zeros;
  int64_t depth, block, columns;
};

/// For a single row, which would not repay widening.
void multiply_row(const float* x, const NarrowPanel& panel, const Sink& sink);

void widen_panel(const NarrowPanel& panel, float* to);

}  // namespace nncv::cpu::vector
