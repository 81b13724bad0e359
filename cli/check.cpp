#include "validators/check.h"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "cli/common_flags.h"
#include "cli/reports.h"
#include "formats/find_models.h"
#include "runner/machine.h"
#include "validators/checks/checks.h"

namespace nncv::cli {
namespace {

const std::map<std::string, void (*)(const Console&, const Reports&)> printers = {
    {"json", print_as_json}, {"junit", print_as_junit}, {"github", print_for_github}, {"sarif", print_as_sarif}};

/// Does `count` pieces of work on several threads, and calls `finish` for each on this one, in order.
void in_parallel(size_t count, size_t jobs, const std::function<void(size_t)>& work,
                 const std::function<void(size_t)>& finish) {
  std::vector<std::promise<void>> done(count);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(jobs, count))
    threads.emplace_back([&] {
      for (size_t k = next++; k < count; k = next++) {
        work(k);
        done[k].set_value();
      }
    });
  for (size_t k = 0; k < count; ++k) {
    done[k].get_future().wait();
    finish(k);
  }
}

// A directory that cannot be searched gets a report of its own.
Reports models_in(const std::vector<Path>& paths) {
  Reports reports;
  std::set<Path> seen;
  for (const Path& path : paths) {
    const Diagnostics errors = errors_of([&] {
      for (const Path& model : find_models(path))
        if (seen.insert(model.lexically_normal()).second) reports.emplace_back(model);
    });
    if (!errors.empty()) reports.emplace_back(path, errors);
  }
  return reports;
}

void print_as_text(const Console& console, const Report& report) {
  console.print(report.path, report.diagnostics);
  if (status_of(report.diagnostics) != Status::fine) return;
  console.print(one_line(report.path.string()) + ": ");
  console.print("ok", Tint::green);
  console.print("\n");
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
        {"--changed", &are_changed_files_, "",
         "Take any files, such as weights, and check the models that they are a part of"},
        {"--strict", &options_.strict, "", "Fail on warnings too"},
        {"--ignore", &options_.ignored, "CODE", "Drop the findings with this code"},
        {"--require-dynamic-batch", &options_.require_dynamic_batch, "",
         "Fail if a node pins the batch or mixes samples"},
        suggesting({"--target", &options_.targets, "FORMAT",
                    "List all that blocks converting to a format such as nnp or onnx:13"},
                   written_formats()),
        {"--run", &runs_, "",
         "Read the weights, and run seeded inputs on the device and on the reference; --input implies it"},
        {"--format", &format_, "", "How to report; text by default", {"text", "json", "junit", "github", "sarif"}},
        json_flag(json_),
        {"-j,--jobs", &jobs_, "N", "How many models to check at once; by default, one for each core"},
    };
    return joined(
        {own, input_flags(trial_.inputs), tolerance_flags(trial_.tolerance), device_flags(device_), model_.flags()});
  }

  Status run(const Console& console) override {
    settle_options();
    Reports reports = models_in(are_changed_files_ ? models_made_of(listed<Path>(paths_)) : listed<Path>(paths_));
    in_parallel(
        reports.size(), jobs_ > 0 ? jobs_ : usable_cores(), [&](size_t k) { examine(reports[k]); },
        [&](size_t k) {
          if (format_ == "text") print_as_text(console, reports[k]);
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
    for (const std::string& target : options_.targets) check_target_name(target);
    for (const std::string& name : options_.ignored)
      if (!std::ranges::contains(ignorable_codes(), name))
        fail(code::usage, "--ignore knows no code \"{}\"; it takes {}", name, fmt::join(ignorable_codes(), ", "));
    // One run takes all the cores, or the whole GPU, so runs take turns.
    trial_.runner = [this](const Graph& graph, const Data& inputs) {
      const std::scoped_lock turn(device_lock_);
      return Session(graph, device_).run(inputs);
    };
    if (runs_ || !trial_.inputs.files.empty()) options_.trial = trial_;
  }

  void examine(Report& report) const {
    Diagnostics errors = std::exchange(report.diagnostics, {});
    if (errors.empty())
      errors = errors_of([&] { report.diagnostics = check(model_.load(report.path, trial_.inputs), options_); });
    report.diagnostics = concat(report.diagnostics, weighed(errors, options_));
  }

  Texts paths_;
  ModelFlags model_;
  CheckOptions options_;
  TrialOptions trial_;
  RunOptions device_;
  std::mutex device_lock_;
  std::string format_ = "text";
  bool json_ = false, runs_ = false, are_changed_files_ = false;
  int jobs_ = 0;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace nncv::cli
