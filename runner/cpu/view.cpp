#include "runner/cpu/view.h"

namespace nncv::cpu {

Ints View::order() const {
  if (is_dense(row_major(rank()))) return row_major(rank());
  Ints axes = row_major(rank());
  const auto distance = [&](int64_t axis) {
    return extents[axis] == 1 || strides[axis] == 0 ? INT64_MAX : std::abs(strides[axis]);
  };
  std::ranges::stable_sort(axes, std::greater{}, distance);
  return axes;
}

bool View::is_dense(const Ints& axes) const {
  const Ints dense = strides_in(axes, extents);
  return std::ranges::all_of(axes, [&](int64_t axis) { return extents[axis] == 1 || strides[axis] == dense[axis]; });
}

View View::broadcast(const Ints& to) const {
  Ints steps = strides;
  for (int64_t axis = 0; axis < rank(); ++axis)
    if (extents[axis] == 1) steps[axis] = 0;
  return {buffer, dtype, to, concat(Ints(to.size() - steps.size(), 0), steps), start};
}

// From the innermost axis on, a run of old axes that is dense in itself can be cut anew.
std::optional<View> View::reshaped(const Ints& to) const {
  View result{buffer, dtype, to, Ints(to.size(), 1), start};
  int64_t old = rank(), run = 1, stride = 1;
  for (int64_t axis = std::ssize(to) - 1; axis >= 0; --axis) {
    while (run % to[axis] != 0) {
      if (extents[--old] == 1) continue;
      if (run == 1) stride = strides[old];
      if (strides[old] != stride * run) return std::nullopt;
      run *= extents[old];
    }
    result.strides[axis] = stride;
    stride *= to[axis];
    run /= to[axis];
  }
  return result;
}

Ints strides_in(const Ints& order, const Ints& extents) {
  const Ints physical = strides_of(picked(extents, order));
  Ints strides(order.size());
  for (size_t k = 0; k < order.size(); ++k) strides[order[k]] = physical[k];
  return strides;
}

}  // namespace nncv::cpu
