#include "runner/arena.h"

#include <map>

namespace nncv {

Arena::Arena(const std::vector<Lease>& leases) : offsets(leases.size()) {
  Ints order = iota(0, std::ssize(leases));
  std::ranges::stable_sort(order, {}, [&](int64_t k) { return leases[k].first_step; });
  std::map<int64_t, Lease> in_use;
  for (const int64_t k : order) {
    std::erase_if(in_use, [&](const auto& entry) { return entry.second.last_step < leases[k].first_step; });
    for (const auto& [start, other] : in_use) {
      if (offsets[k] + leases[k].bytes <= start) break;
      offsets[k] = start + other.bytes;
    }
    in_use.emplace(offsets[k], leases[k]);
    bytes = std::max(bytes, offsets[k] + leases[k].bytes);
  }
}

}  // namespace nncv
