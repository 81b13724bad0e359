#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv {

using ValuePairs = std::vector<std::pair<Value, Value>>;

/// A graph's nodes and those of its subgraphs, without any Identity, in an order that does not depend on how they are
/// stored. The graph must outlive it.
class Outline {
 public:
  explicit Outline(const Graph& graph);

  [[nodiscard]] const std::vector<const Node*>& nodes() const { return nodes_; }
  /// The value that this one is a copy of, or else itself.
  [[nodiscard]] Value source(Value value) const;
  /// A node's inputs, and what its subgraphs give it.
  [[nodiscard]] Values operands(const Node& node) const;
  /// A node's outputs, and what it gives its subgraphs.
  static Values results(const Node& node);

 private:
  void add_from_outputs(const Graph& graph);

  std::vector<const Node*> nodes_;
  ValueMap<Value> copies_;
};

/// Which nodes of two graphs stand for each other. Names help, but need not agree.
struct Matching {
  Matching(const Graph& graph_a, const Graph& graph_b, const ValuePairs& inputs);

  /// Of two matched nodes.
  [[nodiscard]] ValuePairs operands(const Node& node_a, const Node& node_b) const;

  Outline a, b;
  /// In order. One of a pair is null where a node has no partner.
  std::vector<std::pair<const Node*, const Node*>> nodes;
  /// From A's inputs and results to B's.
  ValueMap<Value> values;
};

}  // namespace nncv
