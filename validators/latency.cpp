#include "validators/latency.h"

#include <sys/resource.h>

#include <chrono>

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

Latency measure_latency(const std::function<Runnable()>& load, RunOptions device, int runs, bool with_profile) {
  Latency latency{};
  Runnable runnable;
  latency.load_ms = milliseconds_of([&] { runnable = load(); });
  device.repeats = true;
  Session session(runnable.graph, device);
  const auto run_once = [&] { session.run(runnable.inputs); };
  latency.first_run_ms = milliseconds_of(run_once);

  const double warm_ms = milliseconds_of([&] { latency.outputs = session.run(runnable.inputs); });
  latency.runs = runs > 0 ? runs : static_cast<int>(std::clamp(2000 / warm_ms, 5.0, 10'000.0));
  Reals times(latency.runs);
  for (double& time : times) time = milliseconds_of(run_once);
  std::ranges::sort(times);
  latency.median_ms = times[times.size() / 2];
  latency.p90_ms = times[times.size() * 9 / 10];
  latency.peak_rss_mb = peak_rss_mb();

  Profile profile;
  for (int run = 0; with_profile && run < latency.runs; ++run) session.run(runnable.inputs, &profile);
  latency.steps = profile.entries();
  for (Profile::Entry& step : latency.steps) step.milliseconds /= latency.runs;
  std::ranges::stable_sort(latency.steps, std::greater{}, &Profile::Entry::milliseconds);
  return latency;
}

}  // namespace nncv
