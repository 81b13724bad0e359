#pragma once

#include "graph/sizes/dim.h"

namespace nncv {

using Shape = std::vector<Dim>;

Shape to_shape(const Ints& extents);
/// The numbers of a shape; one with a free size is refused as needing a fixed shape.
Ints to_extents(const Shape& shape);
Shape unknown_shape(int64_t rank);
bool is_fixed(const Shape& shape);

Dim product(const Shape& shape);
int64_t product(const Ints& extents);

/// How many elements apart neighbours along each axis lie, in row-major order.
Ints strides_of(const Ints& extents);

/// Turns a negative axis into the one it counts back to, and refuses one that is out of range.
int64_t normalize_axis(int64_t axis, int64_t rank);
/// The same for a list, in which no axis may stand twice.
Ints normalize_axes(const Ints& axes, int64_t rank);

}  // namespace nncv
