// What single elements of an operation's result must be, worked out on the host.
#pragma once

#include "runner/cuda/kernels/noise.h"
#include "runner/cuda/operation.h"

namespace nncv::cuda {

/// The tensors of an operation. One that it does not have is empty.
struct Operands {
  Noise x, weight, y, bias, residual;
};

struct Sample {
  int64_t place;
  double value;
  /// The root of the sum of its terms' squares, which its rounding errors grow with.
  double scale;
};

/// Noise with no addresses yet. A NaN in it reaches one of the samples.
Operands operands_for(const Operation& operation);
/// The first and the last element, and others between them.
std::vector<Sample> samples_of(const Operation& operation, const Operands& operands);

}  // namespace nncv::cuda
