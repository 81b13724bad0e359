#include "reference/call.h"

namespace nncv::reference {

void for_each_lane(const Ints& extents, const Ints& axes, const std::function<void(Lane)>& visit) {
  Ints others = iota(0, std::ssize(extents));
  std::erase_if(others, [&](int64_t axis) { return std::ranges::contains(axes, axis); });
  const Ints strides = strides_of(extents);
  const Ints offsets = strided_positions(picked(extents, axes), picked(strides, axes));
  Ints lane(offsets.size());
  for (const int64_t start : strided_positions(picked(extents, others), picked(strides, others))) {
    for (size_t k = 0; k < lane.size(); ++k) lane[k] = start + offsets[k];
    visit(lane);
  }
}

int64_t checked_index(int64_t index, int64_t size) {
  if (index < -size || index >= size)
    fail(code::bad_value, "the index {} is outside an axis of {} elements", index, size);
  return index < 0 ? index + size : index;
}

Tensor concatenated(const std::vector<Tensor>& parts, int64_t axis) {
  Ints extents = replaced(parts.front().extents(), axis, 0);
  for (const Tensor& part : parts) {
    if (part.rank() != std::ssize(extents) || erased(part.extents(), axis) != erased(extents, axis))
      fail(code::shape_mismatch, "{} and {} cannot be joined along axis {}", parts.front().extents(), part.extents(),
           axis);
    extents[axis] += part.extents()[axis];
  }
  Ints positions;
  const int64_t rows = product(first(extents, axis));
  for (int64_t row = 0; row < rows; ++row) {
    int64_t start = 0;
    for (const Tensor& part : parts) {
      const int64_t width = part.count() / rows;
      for (int64_t k = 0; k < width; ++k) positions.push_back(start + (row * width) + k);
      start += part.count();
    }
  }
  return Tensor::joined(parts).take(extents, positions);
}

Tensor sliced(const Tensor& tensor, int64_t axis, int64_t start, int64_t count) {
  const Ints strides = strides_of(tensor.extents());
  return tensor.strided(replaced(tensor.extents(), axis, count), strides, start * strides[axis]);
}

}  // namespace nncv::reference
