// Changes to what a model takes and gives, made in its own dialect.
#pragma once

#include "graph/model.h"

namespace nncv {

/// The position among `values` of the one that has this name or alias. `what` names them in the error, as in "input".
int64_t position_of(const Model& model, const Values& values, const std::string& name, std::string_view what);

struct ShapeSetting {
  /// Nothing for a model's only input. In a Caffe2 net, it may name a blob that the init net fills.
  std::optional<std::string> input;
  /// An entry that is absent leaves its axis free.
  std::vector<std::optional<Dim>> sizes;
};
void override_shape(Model& model, const ShapeSetting& setting);

struct SymbolSetting {
  std::string symbol;
  int64_t size;
};
/// Gives a free axis of the inputs a size.
void fix_symbol(Model& model, const SymbolSetting& setting);

/// Makes these tensors the outputs, and drops the nodes that they do not need. A name that is written more than once
/// means its last write, and a node's name all its results.
void select_outputs(Model& model, const Texts& names);

/// Makes these tensors inputs, and drops the nodes and inputs that only they needed.
void start_at(Model& model, const Texts& names);

struct Renaming {
  std::string from, to;
};

/// All at once, so that two names may be swapped.
void rename_values(Model& model, const std::vector<Renaming>& renamings);

/// The inputs, weights and results of a graph, each once, in the order of the nodes.
Values all_values(const Graph& graph);

}  // namespace nncv
