#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv {

struct Span {
  Dim least, most;
};

/// What can be told of a core graph's values without running it. All is worked out on demand, so that only the weights
/// in question are read. The graph must outlive it.
class Foresight {
 public:
  explicit Foresight(const Graph& graph);

  /// In the graph or a subgraph. Null for inputs and weights.
  [[nodiscard]] const Node* writer(const Value& value) const;
  /// Of a value that follows from weights alone.
  std::optional<Tensor> contents(const Value& value, int depth = 0);
  /// The least and the largest of some whole numbers.
  std::optional<Span> span(const Value& value, int depth = 0);
  /// The number of items in a sequence.
  [[nodiscard]] Dim length(const Value& sequence) const;
  /// Whether a value follows from weights and shapes, whatever the inputs hold.
  [[nodiscard]] bool ignores_data(const Value& value) const {
    return value.is_weight() || ignore_data_.contains(value);
  }

 private:
  std::optional<Tensor> compute(const Value& value, int depth);

  ValueMap<const Node*> writers_;
  ValueSet ignore_data_;
  ValueMap<std::optional<Tensor>> computed_;
};

}  // namespace nncv
