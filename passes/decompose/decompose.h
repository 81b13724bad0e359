// Rewrites core ops in simpler ones. Every writer and back end shares these rules.
#pragma once

#include "graph/build/lowering.h"

namespace nncv {

/// Applies the first of an op's decompositions that fits, and says whether there was one.
bool apply_decomposition(Lowering& op);

/// Decomposes nodes until `try_raising` fails for none. If some cannot be, one error lists each kind of blocker.
/// `target` is as in "opset 11". `own_spelling` is a decomposition that only this target needs, and is tried first.
Graph decompose_for(Graph graph, const std::function<void(const Node&)>& try_raising, std::string_view target,
                    const std::function<bool(Lowering&)>& own_spelling = {});

/// The nodes that a rule makes of one with fixed shapes. They read its inputs and write its own outputs, so they can
/// take its place. There are none if the rule declines, or an input is empty.
std::vector<Node> parts_of(const Node& node, const std::function<bool(Lowering&)>& rule);

}  // namespace nncv
