#pragma once

#include "graph/model.h"

namespace nncv::paddle {

/// The `version` of a respelled node, in ProgramDesc's numbering. A few ops changed their meaning with it.
inline constexpr int64_t paddle_3 = 3'000'000;

/// A PIR graph in ProgramDesc's ops, slots and attributes. Lists of tensors are dissolved into slots, and an op that
/// works in place writes its operand too. Ops that have no counterpart stay as they are.
Graph respell_pir(const Graph& graph);

/// Gives a ProgramDesc op, and its attributes, the names that PIR has for them.
void rename_for_pir(Node& node);

/// PIR's names for these ops of ProgramDesc, sorted.
Texts pir_names(const Texts& ops);

}  // namespace nncv::paddle
