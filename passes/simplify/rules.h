// The steps of `simplify`. The first few are each a `Peephole`.
#pragma once

#include "passes/fuse/matcher.h"

namespace nncv::simplifying {

/// Passes over a node whose result is one of its inputs.
bool skip_idle_node(Lowering& op, const Matcher& graph);
/// Leaves out the first states of a recurrent layer, where they are zeros.
bool drop_zero_states(Lowering& op, const Matcher& graph);

/// Makes a Gemm of a product and its bias, where the reshapes that this needs can merge with those around them.
bool as_gemm_between_reshapes(Lowering& op, const Matcher& graph);

/// Does in one node what this one and the one before it do.
bool merge_with_source(Lowering& op, const Matcher& graph);
/// Reorders a dense layer's weight, in place of transposing the image that is flattened for it.
bool move_transposition_into_weight(Lowering& op, const Matcher& graph);
/// Puts a constant in the place of a list of sizes, where a number such as 0 or -1 can stand for each free one.
bool settle_sizes(Lowering& op, const Matcher& graph);

/// Computes each list of sizes straight from the shapes that have them.
Graph with_sizes_computed_anew(const Graph& graph, bool slices_shapes);
/// Computes only once what several nodes compute.
Graph without_repetitions(Graph graph);

}  // namespace nncv::simplifying
