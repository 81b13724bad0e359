#pragma once

#include "graph/datum.h"
#include "graph/model.h"

namespace nncv {

/// A graph of any dialect as code: a line for each op, with the type that `type_of` gives for each of its outputs.
std::string listing(const Graph& graph, const std::function<Type(const Value&)>& type_of);

/// A tensor's first elements, as in "[0.25, 1, ...]".
std::string preview(const Tensor& tensor, int64_t most);

/// A text from a model, with whatever could move a terminal's cursor escaped.
std::string printable(std::string_view text);

}  // namespace nncv
