#include "runner/cpu/runtime/team.h"

#include <hwy/cache_control.h>

#include <chrono>

#include "graph/base/diagnostic.h"

namespace nncv::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// The gaps between the steps of a run are mostly shorter than this, and waking a sleeper takes much longer than they.
constexpr auto time_awake = 1ms;
constexpr int polls_per_yield = 64;

/// Says whether the condition came true in time.
bool poll(const auto& condition) {
  for (std::optional<Clock::time_point> start;; std::this_thread::yield()) {
    for (int count = 0; count < polls_per_yield; ++count) {
      if (condition()) return true;
      hwy::Pause();
    }
    if (!start) start = Clock::now();
    if (Clock::now() - *start > time_awake) return false;
  }
}

}  // namespace

Team::~Team() {
  for (Helper& helper : helpers_) {
    helper.state = State::dismissed;
    helper.state.notify_one();
  }
}

void Team::run(int64_t parts, const Work& work) {
  hire(parts - 1);
  for (int64_t part = 1; part < parts; ++part) {
    Helper& helper = helpers_[part - 1];
    helper.work = &work;
    if (helper.state.exchange(State::offered) == State::asleep) helper.state.notify_one();
  }
  work(0);
  for (int64_t part = 1; part < parts; ++part) {
    std::atomic<State>& state = helpers_[part - 1].state;
    if (State seen = state; seen == State::offered && state.compare_exchange_strong(seen, State::idle)) work(part);
  }
  for (int64_t part = 1; part < parts; ++part)
    while (!poll([&] { return helpers_[part - 1].state != State::working; })) std::this_thread::sleep_for(50us);
}

void Team::serve(Helper& helper, int64_t part) {
  std::atomic<State>& state = helper.state;
  while (true) {
    const bool is_called = poll([&] { return state != State::idle; });
    State expected = is_called ? State::offered : State::idle;
    if (!state.compare_exchange_strong(expected, is_called ? State::working : State::asleep)) {
      if (expected == State::dismissed) return;
    } else if (is_called) {
      (*helper.work)(part);
      state.store(State::idle, std::memory_order_release);
    } else {
      state.wait(State::asleep);
    }
  }
}

void Team::hire(int64_t count) try {
  while (std::ssize(helpers_) < count) {
    Helper& helper = helpers_.emplace_back();
    helper.thread = std::jthread(serve, std::ref(helper), std::ssize(helpers_));
  }
} catch (const std::system_error&) {
  helpers_.pop_back();
  fail(code::too_large, "there is not enough memory for more threads; try --threads 1");
}

}  // namespace nncv::cpu
