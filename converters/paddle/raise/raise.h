// Core is raised once, into ProgramDesc's ops, with the `if` and `while` of blocks.h and no value written twice.
// Each kind of program is made from that.
#pragma once

#include "converters/raise_options.h"

namespace nncv::paddle {

Model raise(const Graph& core, const Model& source, const RaiseOptions& options);
Model raise_pir(const Graph& core, const Model& source, const RaiseOptions& options);

/// Turns `if` and `while` into blocks that write their ancestors' variables.
Graph with_blocks(const Graph& raised);
/// With the empty slots and the attributes that a ProgramDesc has where nothing is asked for.
Node in_usual_form(Node node);
/// The same ops in PIR's names, with operands for the attributes that PIR takes as tensors.
Graph as_pir(const Graph& raised);

}  // namespace nncv::paddle
