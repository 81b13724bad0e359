#pragma once

#include <cmath>

#include "graph/base/tables.h"
#include "runner/backend.h"

namespace nncv {

/// Runs a core graph one node at a time, in subgraphs too, so that the caller can watch or change every tensor.
/// Nothing is fused, and no plan is made for a shape. One thread at a time may use it.
class Stepper {
 public:
  using Compute = std::function<Data(const Data& operands)>;
  /// Gives a node's results. `compute` works them out from any operands of the right types.
  using Step = std::function<Data(const Node& node, const Data& operands, const Compute& compute)>;
  /// With `fast`, large tensors go through the CPU's kernels.
  enum class Kernels { fast, reference };

  Stepper(Graph graph, Kernels kernels);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// A loop that goes on and on ends the run with `not-verified`, and so does more work than `most_work`. Nodes that
  /// only convert large weights are worked out once, and get no step.
  Data run(const Data& inputs, const Step& step = {}, double most_work = HUGE_VAL);
  /// All that its runs have done so far, as `work_of` counts it.
  [[nodiscard]] double work() const { return work_; }

 private:
  /// A node's kernel, for operands of some shapes of which some are built in.
  struct Compiled {
    std::vector<Type> types;
    Data built_in;
    Executable executable;
    double work = 0;
  };

  Data run_graph(const Graph& graph, const Data& inputs, const Step& step);
  Data results_of(const Node& node, const Step& step);
  Data compute(const Node& node, const Data& operands);
  [[nodiscard]] Compiled compile(const Node& node, const Data& operands, Data built_in) const;
  [[nodiscard]] Datum datum_of(const Value& value) const;

  Graph graph_;
  std::optional<Backend> backend_;
  /// What follows from weights alone, and those of these values that are worked out only once.
  ValueSet constants_;
  ValueMap<Datum> converted_;
  /// For each node, the values that nothing needs after it.
  HashMap<const Node*, Values> last_reads_;
  HashMap<const Node*, Compiled> compiled_;
  ValueMap<Datum> results_;
  double work_ = 0, work_limit_ = 0;
};

/// Roughly the nanoseconds that a node takes on the fast kernels. It is a count and no measurement, so that what is
/// decided by it is the same on every machine. Sizes that are not fixed count as 1.
double work_of(const Node& node, const Bindings& sizes = {});

}  // namespace nncv
