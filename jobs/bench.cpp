#include "jobs/bench.h"

#include <chrono>

#include "inputs/arrays.h"
#include "jobs/generate.h"
#include "jobs/page/page.h"
#include "jobs/prepare.h"
#include "runner/machine.h"
#include "validators/noise.h"

namespace nncv {
namespace {

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double peak_rss_mb() { return static_cast<double>(peak_memory()) / (1 << 20); }

void set_times(Latency& latency, Reals times) {
  std::ranges::sort(times);
  latency.runs = static_cast<int>(times.size());
  latency.median_ms = times[times.size() / 2];
  latency.p90_ms = times[times.size() * 9 / 10];
  latency.peak_rss_mb = peak_rss_mb();
}

void set_steps(Latency& latency, const Profile& profile) {
  latency.steps = profile.entries();
  for (Profile::Entry& step : latency.steps) step.milliseconds /= latency.runs;
  std::ranges::stable_sort(latency.steps, std::greater{}, &Profile::Entry::milliseconds);
}

void write_page(const BenchOptions& options, const Model& model, const Latency& latency) {
  page::Measure times{page::Measure::Kind::milliseconds};
  for (const Profile::Entry& step : latency.steps) times.values.emplace_back(step.origin, step.milliseconds);
  if (!options.page.empty()) page::write(options.page, model, times);
}

Latency decoding_latency(const Path& path, const LoadOptions& loading, const BenchOptions& options) {
  if (options.runs > 0 || !options.expected.empty()) fail(code::usage, "--runs and --expect do not go with --generate");
  Reals times;
  const auto lap = [&, start = std::chrono::steady_clock::now()](int64_t /*tokens*/) mutable {
    const auto now = std::chrono::steady_clock::now();
    times.push_back(std::chrono::duration<double, std::milli>(now - std::exchange(start, now)).count());
  };
  const Model model = load_only_model(path, loading, options.inputs);
  generate(model, options.inputs, {options.generate}, options.device, lap);

  Latency latency{};
  latency.load_ms = times[0];
  latency.first_run_ms = times[1];
  latency.ms_per_token = std::reduce(times.begin() + 1, times.end()) / options.generate;
  set_times(latency, drop(times, 1));

  Profile profile;
  if (options.with_profile)
    generate(model, options.inputs, {options.generate}, options.device, [](int64_t) {}, &profile);
  set_steps(latency, profile);
  write_page(options, model, latency);
  return latency;
}

}  // namespace

Latency jobs::bench(const Context& context, const Path& path, const LoadOptions& loading, BenchOptions options) {
  const ContextScope scope(context);
  page::check_target(options.page);
  options.with_profile |= !options.page.empty();
  if (options.generate > 0) return decoding_latency(path, loading, options);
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
  set_times(latency, std::move(times));

  Profile profile;
  for (int run = 0; options.with_profile && run < latency.runs; ++run) session.run(runnable.inputs, &profile);
  set_steps(latency, profile);
  write_page(options, model, latency);

  if (!options.expected.empty()) {
    const Values& wanted = runnable.graph.outputs;
    expect_matches(wanted,
                   compare_earned(outputs, read_expected(model, wanted, options.expected), options.tolerance, {rerun}));
  }
  return latency;
}

}  // namespace nncv
