// The tolerance that each element has earned: how far rounding errors alone can move it.
#pragma once

#include "validators/compare.h"

namespace nncv {

/// Computes a model's side of a comparison again: as it is in round 0, and with other noise in each later round.
using Rerun = std::function<Data(uint64_t round)>;

/// Compares data in order. Only if some element is not within the plain tolerance are the models run again, until the
/// noise explains every such element or enough rounds have shown that it does not.
std::vector<Comparison> compare_earned(const Data& got, const Data& expected, const Tolerance& tolerance,
                                       const std::vector<Rerun>& models, Contrast contrast = against_expected);

}  // namespace nncv
