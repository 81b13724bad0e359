#include <ostream>

#include "cli/common_flags.h"
#include "cli/reports.h"
#include "cli/values.h"

namespace nncv::cli {
namespace {

const std::map<std::string, void (*)(const Console&, const Reports&)> printers = {
    {"json", print_as_json}, {"junit", print_as_junit}, {"github", print_for_github}, {"sarif", print_as_sarif}};

void print_as_text(const Console& console, const Report& report) {
  console.print(report.path, report.diagnostics);
  if (status_of(report.diagnostics) != Status::fine) return;
  console.print(one_line(report.path.string()) + ": ");
  console.print("ok", Tint::green);
  console.print(report.basis.empty() ? "\n" : fmt::format(", and the back ends agree {}\n", report.basis));
}

class Check : public Command {
  [[nodiscard]] Help help() const override {
    return {"check",
            "Find every fault that would keep models from running",
            {
                {"Find the faults of a model", "nncv check model.onnx"},
                {"Run every model in a folder too, and fail on warnings", "nncv check models/ --strict --run"},
                {"Ask whether it takes any batch, and fits into opset 13",
                 "nncv check lenet.nnp --require-dynamic-batch --target onnx:13"},
                {"Write a report for CI", "nncv check models/ --format junit > report.xml"},
            }};
  }

  Flags flags() override {
    const Flags own = {
        {"MODEL", &paths_, "", "Files, Paddle prefixes, or directories to search"},
        {"--changed", &request_.are_changed_files, "",
         "Take any files, such as weights, and check the models that they are a part of"},
        {"--strict", &request_.checking.strict, "", "Fail on warnings too"},
        {"--ignore", &request_.checking.ignored, "CODE", "Drop the findings with this code"},
        {"--require-dynamic-batch", &request_.checking.require_dynamic_batch, "",
         "Fail if a node pins the batch or mixes samples"},
        suggesting({"--target", each_into(request_.checking.targets, parse_target), "FORMAT",
                    "List all that blocks converting to a format such as nnp or onnx:13"},
                   target_names()),
        {"--run", &runs_, "",
         "Read the weights, and run seeded inputs on the device and on the reference; --input implies it"},
        {"--format", &format_, "", "How to report; text by default", {"text", "json", "junit", "github", "sarif"}},
        json_flag(json_),
        {"-j,--jobs", &request_.at_once, "N", "How many models to check at once; by default, one for each core"},
    };
    return joined({own, input_flags(trial_.inputs), tolerance_flags(trial_.tolerance),
                   device_flags(trial_.device, model_.context), model_.flags()});
  }

  Status run(const Console& console) override {
    listen_to_device(trial_.device, console, subject);
    settle_options();
    const Reports reports = jobs::check(start_job(model_), request_, [&](const Report& report) {
      if (format_ == "text") print_as_text(console, report);
      console.out.flush();
    });

    Diagnostics all;
    size_t failed = 0;
    for (const Report& report : reports) {
      std::ranges::copy(report.diagnostics, std::back_inserter(all));
      failed += status_of(report.diagnostics) == Status::fine ? 0 : 1;
    }
    if (format_ != "text")
      printers.at(format_)(console, reports);
    else if (reports.size() > 1)
      console.print(fmt::format("{} models: {} ok, {} failed\n", reports.size(), reports.size() - failed, failed));
    return status_of(all);
  }

  void settle_options() {
    if (json_) format_ = "json";
    for (const std::string& name : request_.checking.ignored)
      if (!std::ranges::contains(ignorable_codes(), name))
        fail(code::usage, "--ignore knows no code \"{}\"; it takes {}", name, fmt::join(ignorable_codes(), ", "));
    request_.paths = listed<Path>(paths_);
    request_.loading = model_.loading;
    // The flags for images and tables count too, so that one which applies to nothing is refused.
    const InputOptions& inputs = trial_.inputs;
    if (runs_ || !inputs.files.empty() || inputs.images != ImageOptions() || inputs.tables != TableOptions())
      request_.checking.trial = trial_;
  }

  Texts paths_;
  ModelFlags model_;
  jobs::CheckRequest request_;
  TrialOptions trial_;
  std::string format_ = "text";
  bool json_ = false, runs_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace nncv::cli
