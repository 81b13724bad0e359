#pragma once

#include <list>

#include "runner/backend.h"

namespace nncv {

/// Plans by the sizes that they were made for. The one that was used least recently goes first.
class PlanCache {
 public:
  /// The plan holds until the next call.
  const Executable& plan_for(const Ints& key, const std::function<Executable()>& make);

  [[nodiscard]] bool is_empty() const { return plans_.empty(); }

 private:
  /// The latest comes first.
  std::list<std::pair<Ints, Executable>> plans_;
};

/// Tells inputs apart by their shapes.
Ints shapes_key(const Data& inputs);

}  // namespace nncv
