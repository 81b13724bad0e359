#include "graph/base/arena.h"

#include <set>

namespace nncv {
namespace {

// Among so many neighbours a lease goes on top of the block, since the search for a gap would take quadratic time.
constexpr int64_t crowd = 512;

/// Finds the leases that run at a step, without looking at the others. It is a segment tree over the steps.
class Lifetimes {
 public:
  explicit Lifetimes(int64_t step_count) : step_count_(step_count), spans_(2 * step_count) {}

  void add(int64_t lease, int64_t first_step, int64_t last_step) {
    for (int64_t from = step_count_ + first_step, to = step_count_ + last_step + 1; from < to; from /= 2, to /= 2) {
      if (from % 2 == 1) spans_[from++].push_back(lease);
      if (to % 2 == 1) spans_[--to].push_back(lease);
    }
  }

  /// At least `crowd` of them, if there are more.
  [[nodiscard]] Ints at(int64_t step) const {
    Ints leases;
    for (int64_t span = step_count_ + step; span > 0; span /= 2)
      leases = concat(std::move(leases), first(spans_[span], crowd));
    return leases;
  }

 private:
  int64_t step_count_;
  std::vector<Ints> spans_;
};

}  // namespace

Arena::Arena(const std::vector<Lease>& leases) : offsets(leases.size()) {
  Ints order = iota(0, std::ssize(leases));
  std::erase_if(order, [&](int64_t k) { return leases[k].first_step > leases[k].last_step; });
  int64_t last_start = 0;
  for (const int64_t k : order) last_start = std::max(last_start, leases[k].first_step);
  std::ranges::stable_sort(order, {}, [&](int64_t k) { return std::pair(-leases[k].bytes, leases[k].first_step); });

  Lifetimes lifetimes(last_start + 1);
  std::set<std::pair<int64_t, int64_t>> by_start;
  for (const int64_t k : order) {
    const auto& [size, first_step, last_step] = leases[k];
    Ints others = lifetimes.at(first_step);
    for (auto later = by_start.lower_bound({first_step + 1, 0});
         later != by_start.end() && later->first <= last_step && std::ssize(others) < crowd; ++later)
      others.push_back(later->second);
    if (std::ssize(others) >= crowd) {
      offsets[k] = bytes;
      others.clear();
    }
    std::ranges::sort(others, {}, [&](int64_t other) { return offsets[other]; });
    for (const int64_t other : others) {
      if (offsets[k] + size <= offsets[other]) break;
      offsets[k] = std::max(offsets[k], offsets[other] + leases[other].bytes);
    }
    by_start.emplace(first_step, k);
    lifetimes.add(k, first_step, std::min(last_step, last_start));
    bytes = std::max(bytes, offsets[k] + size);
  }
}

}  // namespace nncv
