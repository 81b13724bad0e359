#pragma once

#include "graph/model.h"

namespace nncv {

struct Rebatched {
  /// Takes a batch of any size.
  Graph graph;
  /// The one size that the original took, or 1 if it took any.
  int64_t original_size;
};

/// Frees a core graph's batch: the first axis of its first input, and of each other input that has the same size there.
/// Refuses, naming the node, where samples really mix.
/// The inputs named in `unbatched` keep their shapes.
/// `was_fixed` says that the batch's symbol is the user's, where the file has a number.
Rebatched free_batch(const Graph& graph, const Texts& unbatched = {}, bool was_fixed = false);

/// Whether a graph works, as it is, with a batch of this size.
bool takes_batch(const Graph& graph, int64_t size);

/// Fixes the batch at a size that the graph takes.
Graph fix_batch(const Graph& graph, int64_t size);

}  // namespace nncv
