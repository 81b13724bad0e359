#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace nncv::cpu {

/// How many threads may share this thread's work, for as long as this lives.
class ThreadLimit {
 public:
  explicit ThreadLimit(int64_t count);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int64_t outer_;
};

/// How many threads should share work of about this many simple operations: one where it is not worth waking them, or
/// where they are all busy with parts of something larger.
int64_t threads_for(int64_t cost);

/// Calls `work(part)` for each part, on a thread each if they are free. `work` must not throw, or wait for another
/// part.
void in_threads(int64_t parts, const std::function<void(int64_t part)>& work);

void in_parts(int64_t parts, const auto& work) { parts == 1 ? work(0) : in_threads(parts, std::cref(work)); }

/// Calls `work(part, item)` for each item. A part begins with its own share of them, whose data is most likely in its
/// cache, and then helps with the others', since cores are seldom equally quick.
void deal_out(int64_t items, int64_t parts, const std::function<void(int64_t part, int64_t item)>& work);

void for_each_of(int64_t items, int64_t parts, const auto& work) {
  if (parts > 1) return deal_out(items, parts, std::cref(work));
  for (int64_t item = 0; item < items; ++item) work(0, item);
}

/// One of `parts` runs of nearly equal length that make up a range.
struct Share {
  Share(int64_t count, int64_t part, int64_t parts) : begin(count * part / parts), end(count * (part + 1) / parts) {}
  Share(int64_t from, int64_t to) : begin(from), end(to) {}
  [[nodiscard]] int64_t size() const { return end - begin; }

  int64_t begin, end;
};

/// Calls `work(begin, end)` on parts of a range whose items take about `cost` operations each.
void parallel_for(int64_t count, int64_t cost, const auto& work) {
  const int64_t parts = std::min(count, threads_for(count * cost));
  in_parts(parts, [&](int64_t part) {
    const Share share(count, part, parts);
    work(share.begin, share.end);
  });
}

}  // namespace nncv::cpu
