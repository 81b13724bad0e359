// The parts of `check`, beyond the faults that lowering itself finds. Each takes what there is of a faulty graph too.
#pragma once

#include "graph/build/translator.h"
#include "validators/checks/check.h"

namespace nncv {

/// Errors for operands whose contents are settled before the model runs, and would stop it. Where that depends on a
/// free size, the graph gets a constraint: on request also for its subgraphs, which may never run.
Diagnostics operand_faults(Graph& core, bool with_subgraphs = false);

/// Errors that only some rounds of a loop run into, in a graph that has no others.
Diagnostics later_round_faults(const Graph& core);

/// Warnings for ops that behave as they do in training.
Diagnostics training_ops(const Model& model, const Graph& core);

/// Warnings for nodes that nncv runs, but that the opset which an ONNX model declares does not allow.
Diagnostics opset_breaches(const Model& model, const Translation& lowered);

/// Where free sizes keep shapes from being inferred, puts numbers in their place and looks again. Returns the
/// findings so far with what that adds, and without the calls for a fixed shape that it answers.
Diagnostics try_example_sizes(const Model& model, const Translation& lowered, Diagnostics found);

/// Errors for what keeps a model from taking a batch of any size, with each sample computed by itself.
Diagnostics dynamic_batch_faults(const Graph& core);

/// All that keeps `convert` from writing a target.
Diagnostics blockers_for(const ConversionTarget& target, const Model& model, const Translation& lowered);

/// Errors for weights that hold NaN, or an infinity where none belongs. Reads all weights.
Diagnostics weight_faults(const Graph& core);

/// The inputs' free sizes with the one wanted for each: `batch` on a first axis, and `other` elsewhere.
std::vector<std::pair<std::string, int64_t>> wanted_sizes(const Values& inputs, int64_t batch, int64_t other);
std::vector<Type> types_with(const Values& inputs, const Bindings& sizes);

}  // namespace nncv
