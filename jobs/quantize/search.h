// Chooses the layers that stay in float.
#pragma once

#include <map>

#include "passes/quantize/quantizer.h"

namespace nncv {

/// Hands out layers from the costliest down. The noise of a group is about the sum of its layers', so a group is tried
/// in halves only once it is the noisiest, and a few culprits among many layers take few trials.
class CostliestFirst {
 public:
  /// `snr_with` quantizes only the layers that it is given.
  CostliestFirst(const quantizing::Layers& layers, std::function<double(const quantizing::Layers&)> snr_with);

  struct Culprit {
    const Node* layer;
    /// With nothing else quantized.
    double snr;
  };
  /// As often as there are layers.
  Culprit next();

 private:
  std::function<double(const quantizing::Layers&)> snr_with_;
  std::multimap<double, quantizing::Layers> groups_;
};

}  // namespace nncv
