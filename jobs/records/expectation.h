#pragma once

#include "jobs/records/output_fields.h"
#include "validators/earned.h"

namespace nncv {

/// Holds the results of records against what is expected of all of them. Each batch earns its tolerance while its
/// inputs are at hand.
class Expectation {
 public:
  Expectation(Data expected, const Tolerance& tolerance)
      : expected_(std::move(expected)), tolerance_(tolerance), misses_(expected_.size()) {}

  /// Takes the results in the order of their records.
  void judge(const ResultFields& fields, int64_t records, const Rerun& rerun);
  /// `all` has the results of all records, for each output.
  [[nodiscard]] std::vector<Comparison> comparisons(const Data& all) const;

 private:
  Data expected_;
  Tolerance tolerance_;
  std::vector<Ints> misses_;
  int64_t records_ = 0;
};

}  // namespace nncv
