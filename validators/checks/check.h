#pragma once

#include "converters/format.h"
#include "validators/checks/size_rules.h"
#include "validators/checks/trial_run.h"

namespace nncv {

/// A format that a model must convert to.
struct ConversionTarget {
  const Format* format;
  RaiseOptions options = {};
  /// One of the format's, that must run the result.
  std::string runtime = {};
};

struct CheckOptions {
  /// Whether warnings count as errors.
  bool strict = false;
  /// Whether the batch must be free, with each sample computed by itself.
  bool require_dynamic_batch = false;
  std::vector<ConversionTarget> targets = {};
  /// The names of codes whose findings are dropped.
  Texts ignored = {};
  /// How to run the model, if its weights are to be read and it is to be run.
  std::optional<TrialOptions> trial = {};
};

/// Every independent fault of a model, its warnings, and notes on what its free sizes must satisfy.
/// Several threads may each check a model of their own. `basis` is set to that of the trial.
Diagnostics check(const Model& model, const CheckOptions& options, std::string* basis = nullptr);

/// Applies `strict` and `ignored`.
Diagnostics weighed(Diagnostics found, const CheckOptions& options);

/// The names of the codes that can be ignored.
Texts ignorable_codes();

}  // namespace nncv
