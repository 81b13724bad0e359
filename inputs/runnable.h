#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"
#include "inputs/options.h"

namespace nncv {

struct Translation;

/// A core graph, and inputs that it is right for.
struct Runnable {
  Graph graph;
  Data inputs;
};

/// Reads or makes up the inputs, and seeds this thread's random ops.
Runnable prepare_run(const Model& model, const InputOptions& options);
/// The same for a model that has been lowered already.
Runnable prepare_run(const Model& model, Translation lowered, const InputOptions& options);

/// The model as a core graph that is right for these inputs. That is the graph with free sizes, unless the inputs break
/// what it assumes of them: then the model is lowered again for their very shapes, which either works or names the
/// fault.
Graph lower_for(const Model& model, const Data& inputs);

/// The model as a core graph with its free sizes, or nothing if it cannot be lowered until they are known.
std::optional<Graph> lower_with_free_sizes(const Model& model);

/// Whether inputs have sizes that such a graph is right for.
bool meets_assumptions(const Graph& graph, const Data& inputs);

}  // namespace nncv
