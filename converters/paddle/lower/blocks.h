// Paddle's blocks write their ancestors' variables, while core's subgraphs take inputs and give outputs. These steps
// lead from one to the other. They end in two ops, which PIR has too:
// - `if` reads the slot Cond, and has two subgraphs, whose outputs become those of its slot Out.
// - `while` reads the slots Condition and X. Its subgraph takes X, and gives the next condition and the next X.
#pragma once

#include "graph/build/emitter.h"

namespace nncv::paddle {

/// Gives a ProgramDesc's `conditional_block` and `while` ops those forms, and an initial value to each variable that
/// Paddle would create when it enters a block.
Graph restructure_blocks(const Graph& block);

/// Makes every variable that a subgraph writes, and that is read afterwards, one of its node's outputs.
Graph with_explicit_state(Graph graph);

/// Stands for a variable that nothing has written yet. Its free axes are empty.
Value placeholder(Emitter& op, const Type& type);

/// What a graph or its subgraphs may read before writing it, in the order of reading.
Values needed_by(const Graph& graph);
/// What a graph or its subgraphs write, in order.
Values written_by(const Graph& graph);

Values in_slot(const Values& values, const std::vector<Slot>& slots, std::string_view name);
void add_input(Node& node, std::string slot, const Values& values);
void add_output(Node& node, std::string slot, const Values& values);
Node assignment(const Value& from, const Value& to, const Origin& origin);

}  // namespace nncv::paddle
