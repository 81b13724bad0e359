// Says core nodes in nnabla's functions. A rule declines by failing, and the node is then decomposed or refused.
#pragma once

#include "graph/model.h"

namespace nncv::nnp {

inline constexpr double largest_exact_integer = 1 << 24;

/// Why a node has no spelling; nothing if it has one. `batch` is the one free size, if there is one.
std::optional<std::string> objection(const Node& core, const std::optional<Dim>& batch);

/// For a graph to whose nodes there is no objection. Weights keep their types.
Graph spell(const Graph& core, const std::optional<Dim>& batch);

}  // namespace nncv::nnp
