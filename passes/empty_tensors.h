// Many kernels fail on tensors with no elements. What such a node gives is known without running it.
#pragma once

#include "graph/build/lowering.h"

namespace nncv {

/// Replaces a node whose results, or whose terms, are empty at every size. Says whether it did.
bool skip_empty_work(Lowering& op);

/// Makes each output that is always empty from the first input, so that no constant folding can take it away.
Graph with_empty_outputs_computed(Graph graph);

/// Puts each fragile node that may meet an empty tensor into a branch that is skipped then. Only tensors that can be
/// empty although no input is count, such as the boxes that pass a threshold, and the regions of a RoiAlign.
Graph with_empty_work_skipped(const Graph& graph, const std::function<bool(const Node&)>& is_fragile);

}  // namespace nncv
