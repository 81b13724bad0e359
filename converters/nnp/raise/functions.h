// Says core nodes in nnabla's functions. A rule declines by failing, and the node is then decomposed or refused.
#pragma once

#include "graph/model.h"

namespace nncv::nnp {

inline constexpr double largest_exact_integer = 1 << 24;

/// Fails if the node is declined. `batch` is the one free size, if there is one.
void try_raising(const Node& core, const std::optional<Dim>& batch);

/// For a graph none of whose nodes is declined. Weights keep their types.
Graph as_functions(const Graph& core, const std::optional<Dim>& batch);

}  // namespace nncv::nnp
