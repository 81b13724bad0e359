// What the `remainder` strings of an NNP's model hold.
#pragma once

#include "formats/nnp/container.h"
#include "graph/model.h"

namespace nncv::nnp {

/// What a -1 in a function's argument stands for.
struct Batch {
  /// An input that has it, and on which axis. Absent if none has.
  Value input = {};
  int64_t axis = 0;
  /// The network's own `batch_size`, or 0.
  int64_t size = 0;
};

void keep(Graph& graph, const Batch& batch);
Batch batch_of(const Graph& graph);

/// Keeps all but the parameters' values, which are the graph's `weights`.
void keep(Model& model, const Container& container);
/// For a graph that was raised, and so is no longer the one that the kept networks describe.
void keep_raised(Model& model, const std::set<std::string>& untrained_parameters);

struct Kept {
  Container container;
  std::set<std::string> untrained_parameters;
  bool describes_graph;
};
Kept kept_in(const Model& model);

}  // namespace nncv::nnp
