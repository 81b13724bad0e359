#pragma once

#include "jobs/records/record_runner.h"

namespace nncv {

/// Runs small records whose shapes keep changing, which make no batches, on a thread each. A shape stays with one
/// thread, so that it is planned once.
class SideBySide {
 public:
  /// The runner must outlive this.
  explicit SideBySide(RecordRunner& runner) : runner_(runner) {}

  /// For each of these, the results of as many of its first records as were run. There are none where this would not
  /// pay, and none from a record that fails on.
  std::vector<std::vector<ResultFields>> run(const std::vector<Samples>& group);

 private:
  /// For each thread, positions in the group. Empty if they cannot be shared out evenly.
  std::vector<Ints> deal(const std::vector<Samples>& group);

  RecordRunner& runner_;
  std::vector<RecordRunner> helpers_;
  std::map<Ints, int64_t> helper_by_shapes_;
};

}  // namespace nncv
