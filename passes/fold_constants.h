// Core-to-core passes that prepare a graph for running. `convert --simplify` uses them too.
#pragma once

#include "graph/build/lowering.h"

namespace nncv {

/// Applies a rule to each node of a core graph, with the reference back end working out small values.
Graph rewrite(const Graph& graph, Rule rule, std::vector<Type> input_types = {});

/// Whether a pass may make weights that are larger than those they are made from.
enum class Growth { allowed, forbidden };

/// Makes weights of a node's outputs, if it has no effect and all its inputs are weights. Says whether it did.
bool fold_weights(Lowering& op, Growth growth);

/// Copies a node, but drops an Identity, and makes weights of outputs whose contents follow from shapes.
void copy_resolved(Lowering& op, Growth growth);

/// Computes what follows from weights and shapes alone, where that makes the weights no larger.
Graph with_constants_folded(const Graph& core);

/// What becomes of `weight_widenings`.
enum class Packing { kept, undone };

/// The graph for these inputs' shapes, with all computed that does not depend on their contents.
Graph specialize(const Graph& graph, const Data& inputs, Packing packing);

}  // namespace nncv
