#pragma once

#include "graph/model.h"

namespace nncv {

struct CheckOptions {
  /// Whether warnings count as errors.
  bool strict = false;
  /// Whether the batch must be free, with each sample computed by itself.
  bool require_dynamic_batch = false;
};

/// Every independent fault of a model, its warnings, and notes on what its free sizes must satisfy.
Diagnostics check(const Model& model, const CheckOptions& options);

/// What a core graph needs of its free sizes, as notes.
Diagnostics constraint_notes(const Graph& graph);

}  // namespace nncv
