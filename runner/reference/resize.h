#pragma once

#include "graph/datum.h"
#include "graph/model.h"

namespace nncv::reference {

/// The input indices that one output index of a Resize blends. There are none where it lies outside the input.
struct Blend {
  Ints indices;
  Reals weights;
};

/// The weight of an element at a distance below 2 in cubic interpolation, by Keys's kernel.
double cubic_weight(double distance, double a);

/// A Resize works on each axis in turn. This gives a blend for each output index of an axis. Of the first input, only
/// the node's shape is used.
std::vector<Blend> resize_blends(const Node& node, const Data& inputs, int64_t axis);

}  // namespace nncv::reference
