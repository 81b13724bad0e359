#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// The type to show for a value.
using TypeOf = std::function<Type(const Value&)>;

/// A model of any dialect as code, with a line for each op. With core ops, it is the text of a .nncv file.
std::string listing(const Model& model, const TypeOf& type_of);
std::string listing(const Graph& graph, const TypeOf& type_of);

/// A tensor's first elements, as in "[0.25, 1, ...]".
std::string preview(const Tensor& tensor, int64_t most);

/// A text from a model, with whatever could move a terminal's cursor escaped.
std::string printable(std::string_view text);

}  // namespace nncv
