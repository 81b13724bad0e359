#pragma once

#include <functional>

#include "graph/model.h"
#include "passes/fuse/patterns.h"

namespace nncv {

/// Whether the target has an op, so that what a graph spells out may become one node of it.
using HasOp = std::function<bool(std::string_view op)>;

/// What `HasOp` is asked for a Shape with a `start` and an `end`.
inline constexpr std::string_view sliced_shape = "Shape(start, end)";

/// Says the same in fewer nodes. It never fixes a free axis or undoes quantization, and a weight that it makes is
/// either small or no larger than those that it replaces.
Graph simplify(const Graph& graph, const HasOp& has_op = {}, Statistics statistics = Statistics::folded);

}  // namespace nncv
