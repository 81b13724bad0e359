#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <thread>

#include "runner/cpu/runtime/memory.h"

namespace nncv::cpu {

/// The threads that help one thread. It never waits for a helper to start, but does that one's part itself, and a
/// thread that waits gives its core to any other that wants it. So a machine with more threads than cores loses little.
class Team {
 public:
  using Work = std::function<void(int64_t part)>;

  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// Calls `work` once for each part, and returns when all are done.
  void run(int64_t parts, const Work& work);

 private:
  enum class State : int { idle, offered, working, asleep, dismissed };

  /// Both sides find all that they need in one line of the cache.
  struct alignas(cache_line) Helper {
    std::atomic<State> state = State::idle;
    const Work* work = nullptr;
    std::jthread thread;
  };

  static void serve(Helper& helper, int64_t part);
  void hire(int64_t count);

  std::deque<Helper> helpers_;
};

}  // namespace nncv::cpu
