#pragma once

#include "reference/resize.h"

namespace nncv::reference {

/// For each bin of a region along one axis, the points at which a RoiAlign with fixed shapes samples it.
std::vector<std::vector<Blend>> bin_points(const Node& node, float from, float to, int64_t axis);

/// Refuses a region that lies in none of so many images.
int64_t checked_sample(int64_t index, int64_t count);

}  // namespace nncv::reference
