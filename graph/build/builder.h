#pragma once

#include "graph/ops/inference.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Computes a core node whose outputs' shapes are fixed. The runner has one; this folder knows no kernels.
using Evaluate = Data (*)(const Node& node, const Data& inputs);

/// Makes a core graph. Adding a node runs its shape rule at once, so whoever builds asks for shapes and never computes
/// them. It also works out the contents of small values, so that shape arithmetic resolves.
class Builder {
 public:
  explicit Builder(Evaluate evaluate) : evaluate_(evaluate) {}
  /// A builder for a subgraph, which may use this one's values.
  [[nodiscard]] Builder nested() const;

  void reserve(size_t node_count) { graph_.nodes.reserve(node_count); }
  Value add_input(std::string name, Type type);
  /// Adds a core node, and returns as many new outputs as it had.
  Values add(Node node, const Bodies& bodies = {});
  /// Adds a node whose outputs have their types already.
  void add_typed(Node node);
  Graph finish(Values outputs);

  struct Axis {
    Value value;
    int64_t index;
  };
  /// An axis of a value built so far that has this size.
  [[nodiscard]] std::optional<Axis> find_axis(const Dim& size) const;

 private:
  void remember_axes(const Value& value);
  void fold(const Node& node) const;
  void move_elements(const Node& node, const Signature& signature) const;

  Evaluate evaluate_;
  const Builder* outer_ = nullptr;
  Graph graph_;
  std::map<std::string, Axis> axes_;
  std::set<std::string> constraint_texts_;
};

}  // namespace nncv
