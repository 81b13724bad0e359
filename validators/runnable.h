#pragma once

#include "graph/datum.h"
#include "graph/model.h"

namespace nncv {

struct InputOptions {
  /// As `-i` takes them.
  Texts files = {};
  /// Whether to make up the inputs that no file gives.
  bool random = false;
  uint64_t seed = 0;
};

/// A core graph, and inputs that it is right for.
struct Runnable {
  Graph graph;
  Data inputs;
};

Runnable prepare_run(const Model& model, const InputOptions& options);

/// The model as a core graph that is right for these inputs. That is the graph with free sizes, unless the inputs break
/// what it assumes of them: then the model is lowered again for their very shapes, which either works or names the
/// fault.
Graph lower_for(const Model& model, const Data& inputs);

}  // namespace nncv
