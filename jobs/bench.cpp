#include "jobs/bench.h"

#include <sys/resource.h>

#include <chrono>

#include "inputs/arrays.h"
#include "jobs/prepare.h"
#include "validators/noise.h"

namespace nncv {
namespace {

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double peak_rss_mb() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

Latency jobs::bench(const Context& context, const Path& path, const LoadOptions& loading, BenchOptions options) {
  const ContextScope scope(context);
  Latency latency{};
  Model model;
  Runnable runnable;
  latency.load_ms = milliseconds_of([&] {
    model = load_only_model(path, loading, options.inputs);
    runnable = prepare_run(model, options.inputs);
  });
  options.device.tuning = Tuning::at_once;
  Session session(runnable.graph, options.device);
  const auto run_once = [&] { session.run(runnable.inputs); };
  latency.first_run_ms = milliseconds_of(run_once);

  const Rerun rerun = reruns_of(runnable.graph, runnable.inputs, options.device);
  Data outputs;
  const double warm_ms = milliseconds_of([&] { outputs = session.run(runnable.inputs); });
  latency.runs = options.runs > 0 ? options.runs : static_cast<int>(std::clamp(2000 / warm_ms, 5.0, 10'000.0));
  Reals times(latency.runs);
  for (double& time : times) time = milliseconds_of(run_once);
  std::ranges::sort(times);
  latency.median_ms = times[times.size() / 2];
  latency.p90_ms = times[times.size() * 9 / 10];
  latency.peak_rss_mb = peak_rss_mb();

  Profile profile;
  for (int run = 0; options.with_profile && run < latency.runs; ++run) session.run(runnable.inputs, &profile);
  latency.steps = profile.entries();
  for (Profile::Entry& step : latency.steps) step.milliseconds /= latency.runs;
  std::ranges::stable_sort(latency.steps, std::greater{}, &Profile::Entry::milliseconds);

  if (!options.expected.empty()) {
    const Values& wanted = runnable.graph.outputs;
    expect_matches(wanted,
                   compare_earned(outputs, read_expected(model, wanted, options.expected), options.tolerance, {rerun}));
  }
  return latency;
}

}  // namespace nncv
