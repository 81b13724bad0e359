#include "runner/cpu/threads.h"

#include <omp.h>

#include <atomic>
#include <vector>

#include "runner/cpu/memory.h"

namespace nncv::cpu {

int64_t threads_for(int64_t cost) {
  constexpr int64_t least_share = 49152;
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
  struct alignas(cache_line) Counter {
    int64_t next;
  };
  thread_local std::vector<Counter> counters;
  counters.resize(parts);
  for (int64_t part = 0; part < parts; ++part) counters[part].next = Share(items, part, parts).begin;

  in_parts(parts, [&work, items, parts, shared = counters.data()](int64_t part) {
    for (int64_t turn = 0; turn < parts; ++turn) {
      const int64_t owner = (part + turn) % parts, end = Share(items, owner, parts).end;
      const std::atomic_ref next(shared[owner].next);
      for (int64_t item = next++; item < end; item = next++) work(part, item);
    }
  });
}

}  // namespace nncv::cpu
