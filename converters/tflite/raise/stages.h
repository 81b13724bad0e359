// What is done to a graph before and after its nodes are raised, in that order.
#pragma once

#include "converters/tflite/raise/raiser.h"

namespace nncv::tflite {

inline bool is_among(const std::string& op, std::initializer_list<std::string_view> ops) {
  return std::ranges::contains(ops, op);
}

/// How a graph stored its weights. They are floats while it is rewritten, and go back to what still holds them.
struct WeightStorage {
  bool has_halves = false, has_bytes = false;
};
WeightStorage weight_storage_of(const Graph& core);

/// Leaves float32 layers between signed quantizing pairs, of those that compute in float16 or in bytes.
Graph with_float_layers(const Graph& core);

/// The rest each change one graph of TFLite's ops, and leave its subgraphs alone.
void drop_aliases(Graph& graph);
/// Computes sizes and positions in int32.
void narrow_indices(Graph& graph);
/// Moves biases and activations into the ops before them.
void fuse_layers(Graph& graph);
/// Makes integer ops of those that lie between quantizing pairs.
void compute_in_integers(Graph& graph);
bool rounds_in_integers(const Graph& graph);
void shrink_weights(Graph& graph, WeightStorage storage);
/// Joins reshapes, and keeps LiteRT from writing into a tensor that is still needed.
void settle_reshapes(Graph& graph);
/// Gives each output a tensor of its own, with the name and type of one of `ports`, and each tensor one quantization.
void separate_tensors(Graph& graph, const Values& ports);
/// Hands to each subgraph all that it reads.
void pass_captures(Graph& graph);

/// A weight as signed bytes, with a scale for each index along an axis or one for all, if they hold it exactly.
struct StoredLevels {
  Value levels;
  Quantization how;
};
std::optional<StoredLevels> levels_of(const Value& weight, int64_t axis, Reals least_steps = {});

/// The oldest that has the types and options which a node uses.
int64_t version_of(const Node& node);

}  // namespace nncv::tflite
