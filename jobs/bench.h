#pragma once

#include "jobs/load.h"
#include "runner/session.h"
#include "validators/compare.h"

namespace nncv {

struct Latency {
  /// Reading and lowering the model, and getting its inputs.
  double load_ms;
  /// Includes planning, and laying out the weights.
  double first_run_ms;
  double median_ms, p90_ms, peak_rss_mb;
  int runs;
  /// The mean over all steps of decoding, the prompt's too.
  std::optional<double> ms_per_token;
  /// The mean time of each step, slowest first, from runs of their own.
  std::vector<Profile::Entry> steps;
};

struct BenchOptions {
  InputOptions inputs = {.random = true};
  RunOptions device = {};
  /// 0 for as many as fit into about two seconds.
  int runs = 0;
  /// If not 0, the runs are so many steps of decoding.
  int generate = 0;
  bool with_profile = false;
  /// Where to write a page that is coloured by the profile, if anywhere.
  Path page = {};
  /// What the outputs of the plan that was timed are compared with, if anything.
  std::string expected = {};
  Tolerance tolerance = for_saved_values;
};

namespace jobs {

Latency bench(const Context& context, const Path& path, const LoadOptions& loading, BenchOptions options);

}  // namespace jobs
}  // namespace nncv
