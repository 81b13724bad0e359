#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv::reference {

/// The input indices that one output index of a Resize blends. There are none where it lies outside the input.
struct Blend {
  Ints indices;
  Reals weights;
};

/// The weight of an element at a distance below 2 in cubic interpolation, by Keys's kernel.
double cubic_weight(double distance, double a);

/// A coordinate this near to a half counts as one, as in ONNX Runtime: it is computed in float32, and may just miss.
inline constexpr double usual_tie_width = 1e-6;

/// A Resize works on each axis in turn. This gives a blend for each output index of an axis. Of the first input, only
/// the node's shape is used.
std::vector<Blend> resize_blends(const Node& node, const Data& inputs, int64_t axis,
                                 double tie_width = usual_tie_width);

/// For a Resize to nearest neighbours whose result depends on whether ties have a width: the indices that it takes
/// with this width, by axis. Empty for any other, and where the indices cannot be known ahead.
std::map<int64_t, Ints> indices_at_ties(const Node& node, double tie_width);

}  // namespace nncv::reference
