#pragma once

#include "graph/base/tables.h"
#include "graph/ops/properties.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Which of a model's kinks and branches its runs have seen from both sides.
class Coverage {
 public:
  /// Takes up the kinks of a graph. Graphs that are lowered from one model share their records.
  /// Kinks that follow from weights and shapes are left out, but for branches.
  void watch(const Graph& graph);
  void forget(const Graph& graph);
  /// Hears of a node of a watched graph, as it runs.
  void observe(const Node& node, const Data& operands);

  [[nodiscard]] int64_t count() const { return std::ssize(records_); }
  [[nodiscard]] int64_t reached() const;
  /// A note for each kink that is left.
  [[nodiscard]] Diagnostics gaps() const;

 private:
  struct Record {
    Origin origin;
    Kink kink;
    bool is_branch;
    bool below = false, at = false, above = false;

    [[nodiscard]] bool is_reached() const;
    void see(const Tensor& subject, const Tensor& level);
  };
  struct Watch {
    size_t record;
    /// Positions among the operands. A level that is no operand has none.
    size_t subject;
    std::optional<size_t> level;
  };

  std::vector<Record> records_;
  HashMap<std::string, size_t> positions_;
  HashMap<const Node*, std::vector<Watch>> watches_;
};

}  // namespace nncv
