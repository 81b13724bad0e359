#include "runner/cpu/cpu.h"

#include <chrono>

#include "passes/fuse/patterns.h"
#include "runner/cpu/cached_attention.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/pace.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/supported_ops.h"
#include "runner/machine.h"

namespace nncv::cpu {
namespace {

/// What all the plans of one caller have in common.
struct Caller {
  int threads;
  Tuning tuning;
  Resources resources = {};
};

/// Prepares for many runs only once it is known to get a second.
class Segment {
 public:
  Segment(Graph graph, const Caller& caller)
      : graph_(in_supported_ops(with_whole_activations(std::move(graph)), *caller.resources.weights)),
        threads_(caller.threads),
        tuning_(caller.tuning),
        resources_(caller.resources) {}

  Data run(const Data& inputs, Profile* profile) {
    const ThreadLimit limit(threads_);
    if (tuning_ != Tuning::never && std::exchange(tuning_, Tuning::at_once) == Tuning::at_once) {
      if (!for_many_) {
        for_one_ = nullptr;
        for_many_ = Compiler::compile(graph_, Use::often, resources_);
      }
      Data outputs = run_tuned(inputs, profile);
      if (!for_many_->is_spoiled.exchange(false)) return outputs;
    }
    if (!for_one_) for_one_ = Compiler::compile(graph_, Use::once, resources_);
    return for_one_->run(inputs, profile);
  }

 private:
  Data run_tuned(const Data& inputs, Profile* profile) {
    const ThreadLimit limit(pace_.goes_alone() ? 1 : threads_);
    const auto start = std::chrono::steady_clock::now();
    Data outputs = for_many_->run(inputs, profile);
    pace_.record(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return outputs;
  }

  Graph graph_;
  int threads_;
  Tuning tuning_;
  Resources resources_;
  Pace pace_;
  std::unique_ptr<Program> for_one_, for_many_;
};

bool supports(const Node& node) {
  return std::ranges::none_of(concat(node.reads(), node.outputs),
                              [](const Value& value) { return value.dtype() == DType::string; });
}

Backend backend_of(const std::shared_ptr<Caller>& caller) {
  return {
      .supports = supports,
      .compile = [caller](Graph graph) -> Executable {
        return std::bind_front(&Segment::run, std::make_shared<Segment>(std::move(graph), *caller));
      },
      .for_any_shape = [threads = caller->threads](const Node& node) { return cached_attention(node, threads); },
      .packing = Packing::kept,
      .expect_many_runs =
          [caller] { caller->tuning = caller->tuning == Tuning::never ? Tuning::never : Tuning::at_once; },
      .for_another_thread =
          [caller] {
            return backend_of(std::make_shared<Caller>(1, caller->tuning, Resources{caller->resources.weights}));
          },
  };
}

}  // namespace

Backend backend(int threads, Tuning tuning) {
  static const int usual_threads = usable_cores();
  constexpr int most_threads = 1024;
  if (threads > most_threads) fail(code::usage, "--threads takes at most {}", most_threads);
  return backend_of(std::make_shared<Caller>(threads > 0 ? threads : usual_threads, tuning));
}

std::vector<std::string_view> accelerated_ops() {
  std::vector<std::string_view> ops =
      concat(mapped(kernels(), [](const auto& entry) { return entry.first; }), decomposed_ops());
  std::ranges::sort(ops);
  ops.erase(std::ranges::unique(ops).begin(), ops.end());
  return ops;
}

}  // namespace nncv::cpu
