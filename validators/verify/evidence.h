#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// What the runs in which two models agreed have shown of one output.
class Evidence {
 public:
  /// An output that follows from weights and shapes alone, or has no elements by its type, needs only to be seen.
  explicit Evidence(bool is_settled) : is_settled_(is_settled) {}

  void add(const Datum& datum);

  enum class Worth { none, only_nan, only_empty, only_constant, full };
  [[nodiscard]] Worth worth() const;
  /// As in "it is always empty".
  [[nodiscard]] std::string_view shortfall() const;

 private:
  bool is_settled_, is_seen_ = false, has_elements_ = false, varies_ = false;
  /// The first of its values that is not NaN, to a few digits: a saturated output still varies in its last.
  std::optional<double> first_;
};

}  // namespace nncv
