#pragma once

#include "graph/attribute.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// How near one tensor is to another, over any number of runs. Elements that are not finite on both sides are left
/// out. Each figure is absent where it is not defined.
class Closeness {
 public:
  /// Passes over data that differ in form, and texts.
  void add(const Datum& got, const Datum& expected);

  [[nodiscard]] std::optional<double> largest_difference() const;
  [[nodiscard]] std::optional<double> cosine() const;
  /// Infinite where there is no difference.
  [[nodiscard]] std::optional<double> snr_db() const;
  /// The share of rows along the last axis whose largest element is the same one. For integers wider than a byte,
  /// which are classes already, it is the share of equal elements.
  [[nodiscard]] std::optional<double> top1_agreement() const;

 private:
  void add_rows(const Reals& got, const Reals& expected, int64_t length);

  double count_ = 0, largest_ = 0, product_ = 0, got_energy_ = 0, expected_energy_ = 0, error_energy_ = 0;
  double rows_ = 0, agreeing_rows_ = 0;
};

}  // namespace nncv
