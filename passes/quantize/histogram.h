#pragma once

#include "graph/base/tables.h"

namespace nncv::quantizing {

/// How the elements of a float32 tensor are spread, over any number of runs. Those that are not finite are left out.
class Histogram {
 public:
  void add(const Tensor& tensor);

  [[nodiscard]] double magnitude() const { return std::max(-least_, most_); }

  /// It always includes 0.
  struct Range {
    double low, high;
  };
  /// The range whose 256 levels give the least squared error, with what it clips counted in.
  [[nodiscard]] Range range_for_bytes() const;

 private:
  [[nodiscard]] double squared_error(const Range& range) const;

  /// By the leading bits of a float, so that no range has to be known ahead.
  std::vector<int64_t> counts_;
  float least_ = 0, most_ = 0;
};

using Histograms = ValueMap<Histogram>;

}  // namespace nncv::quantizing
