#include "runner/cpu/runtime/threads.h"

#include <atomic>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "runner/cpu/runtime/team.h"

namespace nncv::cpu {
namespace {

/// The items that a thread has yet to do. It takes them from the front, and others from the back, so that each goes on
/// where it left off.
class alignas(cache_line) Pile {
 public:
  struct alignas(int64_t) Items {
    int32_t begin, end;
  };

  void put(Items items) { std::atomic_ref(items_).store(items); }

  std::optional<int32_t> take_first() {
    const std::atomic_ref shared(items_);
    for (Items seen = shared.load(); seen.begin < seen.end;)
      if (shared.compare_exchange_weak(seen, {seen.begin + 1, seen.end})) return seen.begin;
    return std::nullopt;
  }

  std::optional<Items> take_last_half() {
    const std::atomic_ref shared(items_);
    for (Items seen = shared.load(); seen.begin < seen.end;) {
      const int32_t middle = std::midpoint(seen.begin, seen.end);
      if (shared.compare_exchange_weak(seen, {seen.begin, middle})) return Items{middle, seen.end};
    }
    return std::nullopt;
  }

 private:
  Items items_{};
};

// A helper's stays at 1, since it is busy with a part of something larger.
thread_local int64_t thread_limit = 1;

}  // namespace

ThreadLimit::ThreadLimit(int64_t count) : outer_(std::exchange(thread_limit, count)) {}
ThreadLimit::~ThreadLimit() { thread_limit = outer_; }

int64_t threads_for(int64_t cost) {
  // A step on one thread would first have to fetch the rows that the others made, which costs more than waking them.
  constexpr int64_t least_share = 8192;
  return std::clamp<int64_t>(cost / least_share, 1, thread_limit);
}

void in_threads(int64_t parts, const std::function<void(int64_t part)>& work) {
  thread_local Team team;
  const int64_t threads = std::max<int64_t>(std::min(parts, thread_limit), 1);
  const ThreadLimit alone(1);
  if (threads == parts) return team.run(parts, work);
  team.run(threads, [&](int64_t first) {
    for (int64_t part = first; part < parts; part += threads) work(part);
  });
}

void deal_out(int64_t items, int64_t parts, const std::function<void(int64_t part, int64_t item)>& work) {
  if (items == parts) return in_parts(parts, [&](int64_t part) { work(part, part); });
  thread_local std::vector<Pile> piles;
  piles.resize(parts);
  for (int64_t part = 0; part < parts; ++part) {
    const Share share(items, part, parts);
    piles[part].put({static_cast<int32_t>(share.begin), static_cast<int32_t>(share.end)});
  }
  in_parts(parts, [&work, parts, all = piles.data()](int64_t part) {
    for (int64_t turn = 0; turn < parts;) {
      while (const auto item = all[part].take_first()) work(part, *item);
      if (const auto half = all[(part + turn + 1) % parts].take_last_half())
        all[part].put(*half);
      else
        ++turn;
    }
  });
}

}  // namespace nncv::cpu
