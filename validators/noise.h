// Computes nodes as another correct kernel might, with rounding errors of its own.
#pragma once

#include "runner/session.h"
#include "runner/stepper.h"
#include "validators/earned.h"

namespace nncv {

/// A step for a `Stepper`. It errs by somewhat more than real kernels do, and only where they can: an op that is exact
/// stays so, and so does arithmetic on whole numbers. An op that sums has its terms disturbed, so that its error is
/// large where they cancel.
class Noise {
 public:
  /// It errs more for a device that computes float32 with fewer bits.
  Noise(uint64_t seed, const RunOptions& device);

  Data operator()(const Node& node, const Data& operands, const Stepper::Compute& compute);

 private:
  /// `relative` counts in rounding errors of the tensor's type.
  Tensor disturbed(const Tensor& tensor, double relative, double absolute, bool spares_round_numbers);
  /// Between -1 and 1.
  double draw();

  uint64_t state_;
  double least_precision_;
};

/// For a run that is about to be made: random ops will draw what they draw in it. A call to a server is not made
/// again. The graph must outlive the result.
Rerun reruns_of(const Graph& graph, Data inputs, const RunOptions& device);

}  // namespace nncv
