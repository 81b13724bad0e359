// Constants with a value for each channel, which a back end can move into the weights before them.
#pragma once

#include "graph/model.h"

namespace nncv {

/// An operand's value for each index along one axis of `x`, if it is known and varies along no other.
std::optional<Reals> along_axis(const Value& operand, const Value& x, int64_t axis);

/// What a BatchNormalization multiplies each channel by, once the mean is taken off. Its statistics must be weights.
Reals normalizing_scales(const Node& batch_normalization);

}  // namespace nncv
