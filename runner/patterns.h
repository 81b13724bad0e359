// Finds the functions that exporters spell out in several ops, so that a back end can run each as one.
#pragma once

#include "graph/walk.h"

namespace nncv {

/// The axes that a Reduce op or a global pool works on, if they are constant.
std::optional<Ints> reduced_axes(const Node& node);

/// (x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon), which is the heart of a layer normalization.
struct Standardization {
  /// Nothing unless it ends in this node, and nothing else reads what lies on the way.
  static std::optional<Standardization> ending_in(const Node& division, const Uses& uses);

  Value x;
  Ints axes;
  double epsilon;
  /// From the first mean to the division.
  std::vector<const Node*> nodes;
};

/// Makes one node of each HardSwish and Gelu of a segment, in whatever order its factors are multiplied.
Graph with_whole_activations(Graph segment);

}  // namespace nncv
