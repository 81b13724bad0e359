// What a job may use of the machine. Each job has its own, so several can run in one process.
#pragma once

#include <filesystem>
#include <random>

namespace nncv {

struct Context {
  /// The most bytes that one tensor, file or plan may take.
  int64_t memory = INT64_MAX;
  /// 0 for all that the process can keep busy.
  int threads = 0;
  /// The folder of the plug-ins; empty for lib/nncv beside the program's folder.
  std::filesystem::path plugins = {};
  /// What random ops draw from, unless they have a seed of their own.
  std::mt19937_64 draws{};  // NOLINT(bugprone-random-generator-seed): runs are meant to repeat.

  /// That of the job which this thread works for, or a default one.
  static Context& current();
};

/// Makes a copy of a context the current one on this thread, for as long as this lives. Even a tensor's constructor
/// needs it, so it is not handed down as an argument.
class ContextScope {
 public:
  explicit ContextScope(Context context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  Context outer_;
};

}  // namespace nncv
