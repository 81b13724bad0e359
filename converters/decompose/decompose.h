// Rewrites a core graph in the core ops that a target can hold. Every target shares these rules.
#pragma once

#include "graph/lowering.h"

namespace nncv {

/// Why a target cannot hold a core node as it is; nothing if it can.
using Objection = std::function<std::optional<std::string>(const Node&)>;

/// Decomposes nodes until the target objects to none. If some cannot be, one error lists each kind of blocker.
/// `target` is as in "opset 11".
Graph decompose_for(Graph graph, const Objection& objection, std::string_view target);

}  // namespace nncv
