#include "jobs/check.h"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "converters/find_models.h"
#include "jobs/errors.h"
#include "runner/machine.h"

namespace nncv::jobs {
namespace {

/// Does `count` pieces of work on several threads, and calls `finish` for each on this one, in order.
void in_parallel(size_t count, size_t at_once, const std::function<void(size_t)>& work,
                 const std::function<void(size_t)>& finish) {
  std::vector<std::promise<void>> done(count);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(at_once, count))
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

void examine(Report& report, const CheckRequest& request) {
  const CheckOptions& options = request.checking;
  Diagnostics errors = std::exchange(report.diagnostics, {});
  if (errors.empty())
    errors = errors_of([&] {
      const InputOptions inputs = options.trial ? options.trial->inputs : InputOptions();
      report.diagnostics = nncv::check(load_model(report.path, request.loading, inputs), options, &report.basis);
    });
  report.diagnostics = concat(report.diagnostics, weighed(errors, options));
}

}  // namespace

Reports check(const Context& context, CheckRequest request, const std::function<void(const Report&)>& on_report) {
  const ContextScope scope(context);
  // One run takes all the cores, or the whole GPU, so runs take turns.
  std::mutex device;
  if (request.checking.trial)
    request.checking.trial->in_turn = [&](const std::function<void()>& runs) {
      const std::scoped_lock turn(device);
      runs();
    };
  Reports reports = models_in(request.are_changed_files ? models_made_of(request.paths) : request.paths);
  const auto work = [&](size_t k) {
    const ContextScope own(context);
    examine(reports[k], request);
  };
  in_parallel(reports.size(), request.at_once > 0 ? request.at_once : usable_cores(), work,
              [&](size_t k) { on_report(reports[k]); });
  return reports;
}

}  // namespace nncv::jobs
