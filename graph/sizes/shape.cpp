#include "graph/sizes/shape.h"

namespace nncv {

Shape to_shape(const Ints& extents) { return {extents.begin(), extents.end()}; }
Ints to_extents(const Shape& shape) { return mapped(shape, &Dim::value); }
bool is_fixed(const Shape& shape) { return std::ranges::all_of(shape, &Dim::is_constant); }

Shape unknown_shape(int64_t rank) {
  Shape shape(rank);
  std::ranges::generate(shape, Dim::unknown);
  return shape;
}

Dim product(const Shape& shape) { return std::ranges::fold_left(shape, Dim(1), std::multiplies{}); }

// An empty tensor has strides too, so its other extents must not overflow either.
int64_t product(const Ints& extents) {
  const auto times = [](const Dim& so_far, int64_t extent) { return extent == 0 ? so_far : so_far * extent; };
  const int64_t of_others = std::ranges::fold_left(extents, Dim(1), times).value();
  return std::ranges::contains(extents, 0) ? 0 : of_others;
}

Ints strides_of(const Ints& extents) {
  Ints strides(extents.size(), 1);
  for (int64_t axis = std::ssize(extents) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * extents[axis];
  return strides;
}

int64_t normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail(code::bad_attribute, "axis {} does not exist at rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints normalize_axes(const Ints& axes, int64_t rank) {
  Ints normal = mapped(axes, [&](int64_t axis) { return normalize_axis(axis, rank); });
  if (std::set(normal.begin(), normal.end()).size() != normal.size())
    fail(code::bad_attribute, "the axes {} name one axis twice", axes);
  return normal;
}

}  // namespace nncv
