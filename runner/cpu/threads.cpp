#include "runner/cpu/threads.h"

#include <omp.h>

#include <atomic>
#include <numeric>
#include <optional>
#include <vector>

#include "runner/cpu/memory.h"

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

}  // namespace

int64_t threads_for(int64_t cost) {
  // A step on one thread would first have to fetch the rows that the others made, which costs more than waking them.
  constexpr int64_t least_share = 8192;
  if (cost < 2 * least_share || omp_get_level() > 0) return 1;
  return std::min<int64_t>(cost / least_share, omp_get_max_threads());
}

// The team always has the same size, because changing that is slow.
void in_threads(int64_t parts, const std::function<void(int64_t part)>& work) {
#pragma omp parallel for schedule(static, 1)
  for (int64_t part = 0; part < parts; ++part) work(part);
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
