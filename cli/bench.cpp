#include "cli/common_flags.h"
#include "cli/json.h"
#include "validators/arrays.h"
#include "validators/latency.h"

namespace nncv::cli {
namespace {

Json as_json(const Latency& latency) {
  Json json = {{"load_ms", latency.load_ms}, {"first_run_ms", latency.first_run_ms}, {"median_ms", latency.median_ms},
               {"p90_ms", latency.p90_ms},   {"peak_rss_mb", latency.peak_rss_mb},   {"runs", latency.runs}};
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
        {"--runs", &runs_, "N", "Timed runs; by default, about two seconds' worth"},
        {"--profile", &with_profile_, "", "Show the time of each step, and what ran it"},
        {"--expect", &expected_, "PATH", "Compare the outputs with these, and exit 4 if they differ"},
        json_flag(json_),
    };
    return joined({own, input_flags(inputs_), tolerance_flags(tolerance_), device_flags(device_), model_.flags()});
  }

  Status run(const Console& console) override {
    Model model;
    Runnable runnable;
    const auto load = [&] {
      model = model_.load_only(subject, inputs_);
      runnable = prepare_run(model, inputs_);
      return runnable;
    };
    const Latency latency = measure_latency(load, device_, runs_, with_profile_);
    if (!expected_.empty()) {
      const Values& outputs = runnable.graph.outputs;
      tolerance_.is_quantized = quantizes(runnable.graph);
      expect_same(outputs, latency.outputs, read_expected(model, outputs, expected_), tolerance_);
    }
    json_ ? print_json(console, as_json(latency)) : console.print(as_text(latency));
    return Status::fine;
  }

  ModelFlags model_;
  InputOptions inputs_{.random = true};
  RunOptions device_;
  Tolerance tolerance_;
  std::string expected_;
  int runs_ = 0;
  bool with_profile_ = false, json_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace nncv::cli
