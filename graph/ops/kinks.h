// The usual answers to where an op's result bends or jumps.
#pragma once

#include "graph/ops/properties.h"

namespace nncv::kinks {

/// Where the first input has one of these values.
Kinks at(const Node& node, const Reals& levels);
Kinks at_zero(const Node& node);
/// Where the first input meets one of the others.
Kinks at_operands(const Node& node);
/// Where it has any value of a list.
Kink among(const Node& node, const Tensor& levels);

}  // namespace nncv::kinks
