#include "jobs/bench.h"

#include "cli/common_flags.h"
#include "cli/json.h"
#include "inputs/arrays.h"

namespace nncv::cli {
namespace {

Json as_json(const Latency& latency) {
  Json json = {{"load_ms", latency.load_ms}, {"first_run_ms", latency.first_run_ms}, {"median_ms", latency.median_ms},
               {"p90_ms", latency.p90_ms},   {"peak_rss_mb", latency.peak_rss_mb},   {"runs", latency.runs}};
  if (latency.ms_per_token) json["ms_per_token"] = *latency.ms_per_token;
  for (const Profile::Entry& step : latency.steps)
    json["profile"].push_back(
        {{"node", step.origin.node}, {"op", step.origin.op}, {"engine", step.engine}, {"ms", step.milliseconds}});
  return json;
}

std::string as_text(const Latency& latency) {
  std::string text = fmt::format(
      "load       {:10.3f} ms\nfirst run  {:10.3f} ms\nmedian     {:10.3f} ms over {} runs\np90        {:10.3f} "
      "ms\npeak memory{:8.1f}   MB\n",
      latency.load_ms, latency.first_run_ms, latency.median_ms, latency.runs, latency.p90_ms, latency.peak_rss_mb);
  if (latency.ms_per_token) text += fmt::format("per token  {:10.3f} ms, with the first run\n", *latency.ms_per_token);
  if (!latency.steps.empty()) text += fmt::format("\n{:>9}  {:20} {:24} node\n", "ms", "op", "engine");
  for (const Profile::Entry& step : latency.steps)
    text += fmt::format("{:9.3f}  {:20} {:24} {}\n", step.milliseconds, step.origin.op, step.engine, step.origin.node);
  return text;
}

class Bench : public Command {
  [[nodiscard]] Help help() const override {
    return {"bench",
            "Time a model, on random inputs unless they are given",
            {
                {"Time one sample on one thread", "nncv bench resnet.onnx --dim N=1 --threads 1"},
                {"See where the time goes", "nncv bench model.onnx --runs 100 --profile"},
            }};
  }

  Flags flags() override {
    const Flags own = {
        model_argument(subject),
        {"--runs", &options_.runs, "N", "Timed runs; by default, about two seconds' worth"},
        {"--generate", &options_.generate, "N",
         "Time N steps of a language model, after a prompt of 32 tokens unless -i gives one"},
        {"--profile", &options_.with_profile, "", "Show the time of each step, and what ran it"},
        {"--html", &options_.page, "FILE", "Also write the profile as a page, coloured by time"},
        {"--expect", &options_.expected, "PATH", "Compare the outputs with these, and exit 4 if they differ"},
        json_flag(json_),
    };
    return joined({own, input_flags(options_.inputs), tolerance_flags(options_.tolerance),
                   device_flags(options_.device, model_.context), model_.flags()});
  }

  Status run(const Console& console) override {
    listen_to_device(options_.device, console, subject);
    const Latency latency = jobs::bench(start_job(model_), subject, model_.loading, options_);
    json_ ? print_json(console, as_json(latency)) : console.print(as_text(latency));
    return Status::fine;
  }

  ModelFlags model_;
  BenchOptions options_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace nncv::cli
