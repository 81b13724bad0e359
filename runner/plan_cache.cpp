#include "runner/plan_cache.h"

namespace nncv {

const Executable& PlanCache::plan_for(const Ints& key, const std::function<Executable()>& make) {
  constexpr size_t most_plans = 64;
  const auto found = std::ranges::find(plans_, key, &std::pair<Ints, Executable>::first);
  if (found == plans_.end())
    plans_.emplace_front(key, make());
  else
    plans_.splice(plans_.begin(), plans_, found);
  if (plans_.size() > most_plans) plans_.pop_back();
  return plans_.front().second;
}

Ints shapes_key(const Data& inputs) {
  Ints key;
  for (const Datum& input : inputs) {
    if (input.is<Tensor>()) key.insert(key.end(), input.tensor().extents().begin(), input.tensor().extents().end());
    key.push_back(input.is<Tensor>() ? -1 : -2);
  }
  return key;
}

}  // namespace nncv
