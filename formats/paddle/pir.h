// Paddle 3's programs: PIR, stored as JSON.
//
// A node's dialect is "builtin", "pd_op", "cf" or "custom_op", and its op has no prefix. Operands are positional, and a
// list of tensors is one Value. Values are called after their ids, as in "%12", but for inputs, outputs and parameters.
// - Parameters and `data` ops are the graph's weights and inputs, and no nodes. The results of `fetch` are its outputs.
// - Each region is a subgraph, whose inputs are the block's arguments and whose outputs are what it yields.
// - A `dtype` attribute holds the number that a ProgramDesc has for it, or -1.
//
// The remainders are JSON. The model's is `base_code`, and a node's is the whole op without its regions. A graph's is
// the block with only the ops that are no nodes, each with its "position" among all.
#pragma once

#include "formats/options.h"

namespace nncv::pir {

/// For a search, which meets other files with such names.
bool is_main_file(const Path& file);

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);

/// Whether a node, or one in its regions, changes an operand in place, and so matters even if its results are not used.
bool works_in_place(const Node& node);

}  // namespace nncv::pir
