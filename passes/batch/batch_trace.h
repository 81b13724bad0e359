#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv {

/// Where the samples of a batch lie in a tensor: along one axis, each `run` elements long. The axis may repeat that
/// pattern, as one of size T*N does for each time step.
struct BatchPlace {
  int64_t axis;
  Dim run;
  bool operator==(const BatchPlace&) const = default;
};

/// Follows the samples of a batch through a core graph whose batch size is a symbol.
class BatchTrace {
 public:
  explicit BatchTrace(Dim batch) : batch_(std::move(batch)) {}

  /// Follows them through one more node. Says how, if the node mixes them.
  std::optional<std::string> follow(const Node& node);

  /// Nothing for a value that is the same for all samples.
  [[nodiscard]] std::optional<BatchPlace> place_of(const Value& value) const;

  /// The places that samples could have once a value is reshaped, the likeliest first. `shape` may have a batch of
  /// another size, `batch`, than the value has.
  [[nodiscard]] std::vector<BatchPlace> places_after_reshape(const Value& value, const Shape& shape,
                                                             const Dim& batch) const;

 private:
  [[nodiscard]] Ints batch_axes(const Value& value) const;
  [[nodiscard]] bool indexes_per_sample(const Node& node) const;
  [[nodiscard]] std::optional<std::string> works_along_batch(const Node& node) const;
  std::optional<std::string> place_output(const Node& node, const Value& source, const Value& output);

  Dim batch_;
  ValueMap<BatchPlace> places_;
};

/// Whether a value has a first axis.
bool has_axes(const Value& value);
/// The input whose first axis is the batch: the first that has one. Absent if none does.
Value leading_input(const Graph& graph);
/// The symbol that a graph's first input has for its batch, if it has one.
std::optional<Dim> batch_symbol(const Graph& graph);

/// Errors for the nodes that keep a graph from taking a batch of any size with each sample by itself.
Diagnostics batch_faults(const Graph& graph);

}  // namespace nncv
