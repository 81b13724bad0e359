#include "graph/ops/slicing.h"

namespace nncv::ops {
namespace {

// Exporters write "to the end" as any large number, such as 2^31 - 1, and no free size is taken to reach it.
constexpr int64_t endless = 1'000'000'000;

Dim clamped(const Dim& bound, const Dim& size, const Dim& low, const Dim& high) {
  if (bound.is_constant()) {
    const int64_t reach = size.is_constant() ? size.value() : endless - 1;
    if (bound.value() > reach) return high;
    if (bound.value() < -reach) return min(low, high);
  }
  const Interval range = bound.bounds();
  if (range.low < 0 && range.high >= 0) return Dim::unknown();
  return min(max(range.low < 0 ? bound + size : bound, low), high);
}

}  // namespace

SliceRange slice_range(const Dim& size, const Dim& start, const Dim& end, int64_t step) {
  const bool forward = step > 0;
  const Dim high = forward ? size : size - 1;
  const Dim from = clamped(start, size, 0, high), to = clamped(end, size, forward ? 0 : -1, high);
  const Dim distance = forward ? to - from : from - to;
  if (distance.depends_on_data() && distance != size) return {from, Dim::unknown()};
  const int64_t stride = std::abs(std::clamp<int64_t>(step, -INT64_MAX / 4, INT64_MAX / 4));
  return {from, ceil_div(max(distance, 0), stride)};
}

SliceView slice_view(const Ints& extents, const Ints& strides, const Data& inputs) {
  const Ints starts = inputs[1].tensor().integers(), ends = inputs[2].tensor().integers();
  const auto list = [&](size_t k, const Ints& absent) {
    return k < inputs.size() && inputs[k] ? inputs[k].tensor().integers() : absent;
  };
  const Ints axes = normalize_axes(list(3, iota(0, std::ssize(starts))), std::ssize(extents));
  const Ints steps = list(4, Ints(starts.size(), 1));

  SliceView view{strides, 0};
  for (size_t k = 0; k < axes.size(); ++k) {
    const SliceRange range = slice_range(extents[axes[k]], starts[k], ends[k], steps[k]);
    view.start += range.start.value() * view.strides[axes[k]];
    if (range.count.value() > 1) view.strides[axes[k]] *= steps[k];
  }
  return view;
}

std::optional<Shape> listed_parts(Inference& in, const Dim& axis_size) {
  // A stored list may be longer than those whose elements are followed.
  const auto stored = in.known_integers(1);
  const auto listed = stored ? to_shape(*stored) : in.input(1).elements();
  if (!listed) return std::nullopt;
  Shape parts = in.sizes(*listed);
  if (in.rank(1) == 1)
    in.expect_equal(std::ranges::fold_left(parts, Dim(0), std::plus{}), axis_size,
                    "the parts add up to {}, but the axis has {} elements");
  return parts;
}

}  // namespace nncv::ops
