// Changes to what a model takes and gives, made in its own dialect.
#pragma once

#include "graph/model.h"

namespace nncv {

/// The position among `values` of the one that has this name or alias. `what` names them in the error, as in "input".
int64_t position_of(const Model& model, const Values& values, const std::string& name, std::string_view what);

/// Applies `[NAME=]1,3,224,224`, also written 1x3x224x224. An entry may be a symbol, or -1 or ? for a free axis.
/// In a Caffe2 net, the name may be that of a blob which the init net fills, and which then becomes an input.
void override_shape(Model& model, const std::string& setting);

/// Applies `N=4` to the inputs.
void fix_symbol(Model& model, const std::string& setting);

/// Makes these tensors the outputs, and drops the nodes that they do not need. A name that is written more than once
/// means its last write.
void select_outputs(Model& model, const Texts& names);

/// The inputs, weights and results of a graph, each once, in the order of the nodes.
Values all_values(const Graph& graph);

}  // namespace nncv
