// Questions about a graph's structure, in any dialect.
#pragma once

#include <boost/container/small_vector.hpp>

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv {

/// Visits the nodes of a graph and of its subgraphs.
void for_each_node(const Graph& graph, const std::function<void(const Node&)>& visit);

/// With those of its subgraphs.
int64_t node_count(const Graph& graph);

/// The weights that a graph and its subgraphs use, in the order of first use.
Values weights_of(const Graph& graph);

/// What a graph uses that is neither its input, nor a weight, nor written in it.
Values free_values(const Graph& graph);

/// The same for all subgraphs of a node.
Values captures_of(const std::vector<Subgraph>& subgraphs);

/// Puts other values in the place of some that a graph and its subgraphs read. Those are no longer inputs or weights.
void substitute(Graph& graph, const ValueMap<Value>& substitutes);

/// Changes a graph's subgraphs, from the innermost outwards, and then the graph itself.
void change_each_graph(Graph& graph, const std::function<void(Graph&)>& change);

/// Drops the nodes that no output depends on, unless they are to be kept.
void prune(Graph& graph, const std::function<bool(const Node&)>& keep = {});

/// Puts each node after those that it reads from, and moves none needlessly. Says whether any moved. A cycle is an
/// error.
bool sort_nodes(Graph& graph);

/// Who writes and who reads each value of a graph in which none is written twice. The graph must outlive it.
class Uses {
 public:
  explicit Uses(const Graph& graph);

  /// Null for inputs, weights and captures.
  [[nodiscard]] const Node* writer(const Value& value) const;
  /// The nodes that read a value, in order, with a null for each time that the graph gives it.
  [[nodiscard]] std::span<const Node* const> readers(const Value& value) const;
  [[nodiscard]] int64_t count(const Value& value) const { return std::ssize(readers(value)); }
  /// The node that reads a value, if that is its only use.
  [[nodiscard]] const Node* only_reader(const Value& value) const;

 private:
  struct Entry {
    const Node* writer = nullptr;
    boost::container::small_vector<const Node*, 1> readers;
  };
  [[nodiscard]] const Entry& entry(const Value& value) const;

  ValueMap<Entry> entries_;
};

}  // namespace nncv
