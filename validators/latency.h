#pragma once

#include "runner/session.h"
#include "validators/runnable.h"

namespace nncv {

struct Latency {
  /// Reading and lowering the model, and getting its inputs.
  double load_ms;
  /// Includes planning, and laying out the weights.
  double first_run_ms;
  double median_ms, p90_ms, peak_rss_mb;
  int runs;
  /// The mean time of each step, slowest first, from runs of their own.
  std::vector<Profile::Entry> steps;
  /// Those of the plan that was timed.
  Data outputs;
};

/// With no number of runs, takes as many as fit into about two seconds.
Latency measure_latency(const std::function<Runnable()>& load, RunOptions device, int runs, bool with_profile);

}  // namespace nncv
