#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"
#include "inputs/options.h"

namespace nncv {

/// A core graph, and inputs that it is right for.
struct Runnable {
  Graph graph;
  Data inputs;
};

/// Reads or makes up the inputs, and seeds this thread's random ops.
Runnable prepare_run(const Model& model, const InputOptions& options);

}  // namespace nncv
