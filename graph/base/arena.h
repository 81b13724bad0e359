#pragma once

#include "graph/base/lists.h"

namespace nncv {

/// Memory that is needed from one step to another, both included. Steps count from 0.
struct Lease {
  int64_t bytes, first_step, last_step;
};

/// One block of memory that serves many leases. The largest go first, each into the lowest gap between those that are
/// needed with it, which keeps the block small and warm.
struct Arena {
  explicit Arena(const std::vector<Lease>& leases);

  Ints offsets;
  int64_t bytes = 0;
};

}  // namespace nncv
