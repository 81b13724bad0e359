// What is written must hold at every size that the source takes. Shape inference assumes more than that: that no free
// axis is empty, and that axes with one symbol have one size.
#pragma once

#include "converters/lower.h"

namespace nncv {

/// A model's core graph, lowered without those assumptions, except where its own nodes demand them.
struct GeneralGraph {
  Graph graph;
  /// The declared symbol for each of the graph's.
  Bindings declared;

  /// Gives the values of a graph that was made from this one their declared symbols again.
  void restore_symbols(const Graph& made) const;
};

/// Nothing if that would change nothing, or if the model can be lowered only with the assumptions.
std::optional<GeneralGraph> lower_for_all_sizes(const Model& model, Lower lowering = lower);

}  // namespace nncv
