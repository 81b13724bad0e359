#include "passes/decompose/allowzero.h"

namespace nncv {

// A 0 then copies the input's size, so the input is first made empty along each axis where the result is.
Value reshaped_without_allowzero(Emitter& op, const Value& x, const Value& sizes) {
  if (!sizes.type().is_fixed()) return {};
  const Shape target = sizes.elements().value_or(unknown_shape(product(sizes.extents())));
  Ints axes = iota(0, std::ssize(target));
  std::erase_if(axes, [&](int64_t axis) {
    return !target[axis].may_be_zero() || (x.has_shape() && axis < x.rank() && x.dim(axis) == target[axis]);
  });
  // Beside a -1, a 0 is an error.
  if (axes.empty() || std::ranges::contains(target, -1)) return op.emit("Reshape", {x, sizes});
  if (const auto known = constant_target(x, target)) return op.emit("Reshape", {x, constant(*known)});
  if (!x.has_shape()) return {};

  const Value wide = op.unsqueeze(x, iota(x.rank(), std::max(x.rank(), std::ssize(target))));
  const Value is_empty = op.binary("Equal", op.gather(sizes, constant(axes), 0), 0.0);
  const Value ends = op.mul(op.cast(op.emit("Not", {is_empty}), DType::int64), double{INT32_MAX});
  const Value emptied = op.emit("Slice", {wide, constant(Ints(axes.size(), 0)), ends, constant(axes)});
  return op.emit("Reshape", {emptied, sizes});
}

}  // namespace nncv
