#include "jobs/records/expectation.h"

namespace nncv {

void Expectation::judge(const ResultFields& fields, int64_t records, const Rerun& rerun) {
  const int64_t from = std::exchange(records_, records_ + records);
  if (fields.size() != expected_.size()) return;
  Data got, wanted;
  for (size_t k = 0; k < fields.size(); ++k) {
    const Tensor& values = fields[k].values;
    const Tensor* all = expected_[k].is<Tensor>() ? &expected_[k].tensor() : nullptr;
    // What is expected in another shape is reported at the end.
    const bool has_rows = all != nullptr && all->rank() > 0 && all->extents()[0] >= records_ &&
                          drop(all->extents(), 1) == drop(values.extents(), 1);
    got.emplace_back(values);
    wanted.emplace_back(has_rows ? rows_of(*all, from, records) : values);
  }
  const std::vector<Comparison> results = compare_earned(got, wanted, tolerance_, {rerun});
  for (size_t k = 0; k < results.size(); ++k)
    for (const int64_t miss : results[k].misses)
      misses_[k].push_back((from * fields[k].values.count() / records) + miss);
}

std::vector<Comparison> Expectation::comparisons(const Data& all) const {
  std::vector<Comparison> results = compare_earned(all, expected_, tolerance_, {});
  for (size_t k = 0; k < results.size(); ++k)
    if (have_same_form(all[k], expected_[k]))
      set_misses(results[k], misses_[k], all[k], expected_[k], against_expected);
  return results;
}

}  // namespace nncv
