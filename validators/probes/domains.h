#pragma once

#include <cmath>

#include "graph/model.h"

namespace nncv {

/// What a graph makes of the elements of a value.
struct Domain {
  /// Outside these, an index leaves its table, or a size gets out of hand.
  double low = -HUGE_VAL, high = HUGE_VAL;
  bool is_whole = false;
  /// The values at which something bends or jumps.
  std::set<double> landmarks = {};
  bool tests_for_nan = false;
  /// The texts that it knows.
  Texts words = {};

  [[nodiscard]] bool is_bounded() const { return std::isfinite(low) && std::isfinite(high) && low <= high; }
};

/// Those of a core graph's inputs, worked out backwards from the nodes that they reach.
std::vector<Domain> domains_of(const Graph& graph, const Bindings& sizes);

}  // namespace nncv
