#pragma once

#include "graph/ops/inference.h"
#include "graph/tensors/datum.h"

namespace nncv::ops {

/// The elements that a Slice takes along one axis.
struct SliceRange {
  Dim start;
  Dim count;
};

/// Applies ONNX's rules for negative and excessive bounds. The step is not 0.
SliceRange slice_range(const Dim& size, const Dim& start, const Dim& end, int64_t step);

/// Where the result of a Slice lies in its first input.
struct SliceView {
  Ints strides;
  int64_t start;
};

/// The inputs are a checked Slice's, but extents and strides stand in for the first.
SliceView slice_view(const Ints& extents, const Ints& strides, const Data& inputs);

/// The sizes that a split's second input gives, if they are known. A list of them must add up to the axis.
std::optional<Shape> listed_parts(Inference& in, const Dim& axis_size);

}  // namespace nncv::ops
