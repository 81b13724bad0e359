// Compares two models, which the messages call A and B.
#pragma once

#include "inputs/inputs.h"
#include "runner/session.h"
#include "validators/closeness.h"
#include "validators/compare.h"

namespace nncv {

struct Difference {
  /// A node, or an "input", "output" or "weight", by the name that it has in A if it is there.
  Origin origin;
  std::string message;
  /// False for what may come only of how two formats spell one model.
  bool counts = true;
};
using Differences = std::vector<Difference>;

struct Aspect {
  Differences differences = {};
  /// Why it was not compared, if it was not.
  std::optional<std::string> skipped = {};

  [[nodiscard]] bool differs() const { return std::ranges::any_of(differences, &Difference::counts); }
};

/// How close a tensor of B is to one of A.
struct TensorReport {
  std::string name;
  Closeness closeness = {};
  /// For a layer: the node that makes it, and the name of B's tensor, if one is like it.
  Origin origin = {};
  std::optional<std::string> partner = {};
};

struct Diff {
  Aspect interface, structure, weights, values;
  /// Where the values begin to differ.
  std::optional<Difference> first_node;
  std::vector<TensorReport> outputs, layers;
  /// What the verdict on the values rests on, and what that leaves out.
  std::string basis;
  Differences gaps;
  /// Inputs of A on which the values differ.
  Data witness;
  /// Whether the aspects that were compared are enough to say that the models match.
  bool is_decided = true;

  [[nodiscard]] bool differs() const {
    return interface.differs() || structure.differs() || weights.differs() || values.differs();
  }
  [[nodiscard]] double largest_error() const;
};

struct DiffOptions {
  RunOptions device = {};
  InputOptions inputs = {.random = true};
  /// Weights must be equal unless this is given.
  Tolerance tolerance = {};
  /// Any of "interface", "structure", "weights" and "values".
  Texts ignored = {};
  bool with_layers = false;
  /// If set, it stands for `inputs`, and visits batch after batch with its number of records.
  using Visit = std::function<void(const Data& inputs, int64_t records)>;
  std::function<void(const Model& a, const Visit& visit)> data_set = {};
};

/// Fixes those free axes of A's inputs that are fixed in B, so that both can take the same data.
Diff diff(const Model& a, const Model& b, const DiffOptions& options);

/// Compares the tensors of a run with those that another framework has saved. The inputs may be among them.
Diff diff_with_dump(const Model& a, const std::vector<NamedDatum>& dump, const DiffOptions& options);

}  // namespace nncv
