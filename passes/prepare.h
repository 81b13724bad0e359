// What can be done for a graph's runs before their shapes are known.
#pragma once

#include "graph/assumptions.h"
#include "graph/base/tables.h"
#include "passes/fold_constants.h"

namespace nncv {

/// A core graph whose weights are folded, and whose arithmetic on shapes is gone: what that gave are further inputs.
/// An Attention takes its cache as `past` inputs. Nothing changes it once it is made, so threads may share it.
class PreparedGraph {
 public:
  PreparedGraph(const Graph& core, Packing packing);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] bool is_size(const Value& value) const { return is_size_.contains(value); }

  /// The further inputs, worked out from their symbols. Nothing if the graph is not right for these inputs.
  [[nodiscard]] std::optional<Data> sizes_for(const Data& inputs) const;

 private:
  void take_sizes_out(Graph& graph);

  /// The inputs and the constraints of the source.
  Graph assumptions_;
  std::set<std::string> symbols_;
  Graph graph_;
  Values sizes_;
  ValueSet is_size_;
};

/// Whether a node is an If on one of a graph's inputs, as in a decoder that was merged from two models.
bool is_switch(const Node& node, const Graph& graph);

}  // namespace nncv
