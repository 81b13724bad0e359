// Finds the functions that exporters spell out in several ops, so that a back end can run each as one.
#pragma once

#include "passes/fuse/matcher.h"

namespace nncv {

/// (x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon), which is the heart of a layer normalization.
struct Standardization {
  /// Nothing unless it ends in this node, and nothing else reads what lies on the way.
  static std::optional<Standardization> ending_in(const Node& division, const Matcher& graph);

  Value x;
  Ints axes;
  double epsilon;
  /// From the first mean to the division.
  std::vector<const Node*> nodes;
};

/// Whether a reduction is there, and keeps the axes that it works on.
bool keeps_axes(const Node* mean);

/// Each is a `Pattern`.
std::optional<Node> whole_activation(const Node& node, const Matcher& matcher);
std::optional<Node> whole_layer_normalization(const Node& division, const Matcher& graph);

/// Each is a `Peephole`.
bool fuse_rms_normalization(Lowering& op, const Matcher& graph);
bool fuse_rotary_embedding(Lowering& op, const Matcher& graph);
bool fuse_attention(Lowering& op, const Matcher& graph);

/// Makes one node of each layer that a graph spells out, of those ops that `is_wanted` names.
Graph with_whole_layers(Graph graph, const std::function<bool(std::string_view op)>& is_wanted);

/// Makes one node of each HardSwish and Gelu of a segment, in whatever order its factors are multiplied.
Graph with_whole_activations(Graph segment);

/// A model that is to be trained keeps its normalizations and scales, and has only its biases folded.
enum class Statistics { folded, kept };

/// Moves each BatchNormalization, and each Add or Mul with a weight per channel, into the convolution that feeds it.
Graph fold_into_convolutions(Graph graph, Statistics statistics = Statistics::folded);

}  // namespace nncv
