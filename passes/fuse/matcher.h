// Finds a few nodes that one can stand for, and puts it in their place.
#pragma once

#include "graph/build/lowering.h"
#include "graph/walk.h"

namespace nncv {

/// Walks a graph from node to node. Each question takes an absent value or a null node, and then has no answer, so a
/// pattern can be asked for whole and judged at its end.
class Matcher {
 public:
  explicit Matcher(const Uses& uses) : uses_(uses) {}

  /// The node that writes a value, if it has this op and the value has so many uses.
  [[nodiscard]] const Node* source(const Value& value, std::string_view op, int64_t uses = 1) const;
  /// The same for an input of a node.
  [[nodiscard]] const Node* source(const Node* node, int64_t input, std::string_view op, int64_t uses = 1) const;
  /// The node that writes a value, whoever else reads it. An empty op stands for any.
  [[nodiscard]] const Node* writer(const Value& value, std::string_view op = {}) const;
  /// The node that reads a value, if nothing else does. An empty op stands for any.
  [[nodiscard]] const Node* follower(const Value& value, std::string_view op = {}) const;
  [[nodiscard]] const Uses& uses() const { return uses_; }

 private:
  const Uses& uses_;
};

/// The one element of a weight.
std::optional<double> number_in(const Value& value);
/// Of a node's two inputs, the one that is not this.
Value other_operand(const Node& node, const Value& operand);

/// Gives the node that takes the place of one. It writes that node's outputs, or those of one of its followers.
using Pattern = std::function<std::optional<Node>(const Node& node, const Matcher& graph)>;

/// Replaces each match, and drops the nodes that it makes needless. A core node must pass its shape rule.
Graph fused(Graph graph, const Pattern& pattern);

/// Sets the outputs of a node from what it finds before it in the old graph. It declines by returning false.
using Peephole = std::function<bool(Lowering& op, const Matcher& graph)>;

/// For what one node cannot stand for. Builds the graph anew, and copies the nodes that the rule declines.
Graph rewrite_matching(const Graph& graph, const Peephole& rule);

}  // namespace nncv
