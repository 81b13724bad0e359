#pragma once

#include "graph/model.h"

namespace nncv {

/// Chooses sizes for the dynamic axes of a core graph's inputs, such that the graph's constraints hold.
class SizeChooser {
 public:
  /// `given` are the sizes that are settled. `stated` is what the file says some symbols stand for, as in "past + seq".
  SizeChooser(const Graph& graph, Bindings given, const Bindings& stated = {});

  /// The symbols that are neither given nor follow from others, in the order of the inputs.
  [[nodiscard]] const Texts& free_symbols() const { return free_; }
  [[nodiscard]] bool is_batch(const std::string& symbol) const { return batches_.contains(symbol); }

  /// `batch` for each batch, and for the other axes `first`, `first + step` and so on.
  [[nodiscard]] Bindings wish(int64_t batch, int64_t first, int64_t step = 0) const;
  /// Sizes for all symbols that are as near to the wished ones as the constraints allow. Wishes that differ stay
  /// different if they can.
  [[nodiscard]] Bindings granted(Bindings wished) const;
  /// Adds the sizes that follow from those of the free symbols.
  [[nodiscard]] Bindings completed(Bindings sizes) const;

 private:
  struct Demand {
    Constraint constraint;
    /// Some are only preferred, such as those of a branch that may not be taken.
    int64_t weight;
  };
  void collect_demands(const Graph& graph);
  void learn_relation(const Constraint& constraint);
  [[nodiscard]] Dim in_free_symbols(Dim size) const;
  [[nodiscard]] int64_t faults(const Ints& demands, const Bindings& sizes, int64_t enough = INT64_MAX) const;
  void improve(const Texts& symbols, const Ints& demands, Bindings& sizes) const;

  Texts free_;
  std::set<std::string> batches_;
  /// What each of the other symbols is: a number, or an expression such as "past + sequence".
  Bindings defined_;
  std::vector<Demand> demands_;
  std::map<std::string, Ints> demands_on_;
};

/// Every dynamic size of a graph's values that does not depend on data, once.
std::vector<Dim> dynamic_sizes(const Graph& graph);

}  // namespace nncv
