// Lowers a model for the inputs that it is to run on.
#pragma once

#include "graph/assumptions.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

struct Translation;

/// Whether a model can be lowered whole only once its inputs are known. Throws the faults that no inputs could mend.
bool waits_for_inputs(const Model& model, const Translation& lowered);

/// The model as a core graph that is right for these inputs. That is the graph with free sizes, unless the inputs break
/// what it assumes of them: then it is that of `lower_exactly`.
Graph lower_for(const Model& model, const Data& inputs);
Graph lower_for(const Model& model, Translation lowered, const Data& inputs);

/// Lowers a model for the very shapes of some inputs, which either works or names the fault.
Graph lower_exactly(const Model& model, const Data& inputs);

/// The model as a core graph with its free sizes, or nothing if it cannot be lowered until they are known.
std::optional<Graph> lower_with_free_sizes(const Model& model, std::vector<Type> input_types = {});

}  // namespace nncv
