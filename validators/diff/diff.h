// Compares two models, which the messages call A and B.
#pragma once

#include "inputs/runnable.h"
#include "validators/compare.h"
#include "validators/trace.h"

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

struct Diff {
  Aspect interface, structure, weights, values;
  /// Where the values begin to differ.
  std::optional<Difference> first_node;
  /// Between the outputs.
  double largest_error = 0;

  [[nodiscard]] bool differs() const {
    return interface.differs() || structure.differs() || weights.differs() || values.differs();
  }
};

struct DiffOptions {
  Runner runner;
  InputOptions inputs = {.random = true};
  /// Weights must be equal unless this is given.
  Tolerance tolerance = {};
  /// Any of "interface", "structure", "weights" and "values".
  Texts ignored = {};
};

/// Fixes those free axes of A's inputs that are fixed in B, so that both can take the same data.
Diff diff(const Model& a, const Model& b, const DiffOptions& options);

}  // namespace nncv
