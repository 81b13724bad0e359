#pragma once

#include "validators/closeness.h"
#include "validators/compare.h"

namespace nncv {

/// What running two models side by side has shown.
struct Verdict {
  /// What differs on the witness: outputs, or the node at which the second model fails.
  Diagnostics differences = {};
  /// The inputs that show the differences. If there are none, it is the most ordinary of those that were compared.
  Data witness = {};
  /// Why the models could not be compared, if they could not.
  std::optional<Diagnostic> obstacle = {};
  /// What it rests on, as in "on 9 probes of 3 shapes, which cross 5 of 6 thresholds".
  std::string basis = {};
  /// Notes on what no probe reached.
  Diagnostics gaps = {};
  /// For each output, over the inputs that are like real data, and the witness.
  std::vector<Closeness> closeness = {};
  /// The symbols at whose other sizes the first model did not run, so that it was compared at only one.
  std::set<std::string> pinned_symbols = {};

  [[nodiscard]] bool differs() const { return !differences.empty(); }
  [[nodiscard]] double largest_error() const {
    const auto larger = [](double most, const Closeness& one) {
      return std::max(most, one.largest_difference().value_or(0));
    };
    return std::ranges::fold_left(closeness, 0.0, larger);
  }
};

}  // namespace nncv
