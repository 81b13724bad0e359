#include "reference/ranks.h"

#include "reference/call.h"

namespace nncv::reference {
namespace {

template <class T>
Ints ranks_in(const std::vector<T>& values) {
  const auto is_below = [](const T& a, const T& b) { return a < b || (b != b && a == a); };
  std::vector<T> sorted = values;
  std::ranges::sort(sorted, is_below);
  return mapped(values,
                [&](const T& value) { return std::ranges::lower_bound(sorted, value, is_below) - sorted.begin(); });
}

}  // namespace

Ints ranks_of(const Tensor& x) {
  if (x.dtype() == DType::string) return ranks_in(x.values<std::string>());
  Ints ranks;
  with_real_type(x.dtype(), [&]<class T>(T) { ranks = ranks_in(x.values<T>()); });
  return ranks;
}

Ints positions_among(const Tensor& x, const Tensor& keys) {
  if (x.count() == 0) return {};
  const Ints ranks = ranks_of(Tensor::joined({keys, x}));
  Ints position_by_rank(ranks.size(), keys.count());
  for (int64_t k = 0; k < keys.count(); ++k) position_by_rank[ranks[k]] = k;
  return picked(position_by_rank, drop(ranks, keys.count()));
}

}  // namespace nncv::reference
