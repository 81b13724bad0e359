#include "runner/cpu/kernels/padding.h"

#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {

View add_padded(Compiler& compiler, const View& x, const Ints& pads, const Tensor& filler, const Ints& order) {
  const Ints extents =
      mapped(row_major(x.rank()), [&](int64_t axis) { return pads[axis] + x.extents[axis] + pads[x.rank() + axis]; });
  View y = compiler.program().allocate(x.dtype, extents, order);
  const View scalar = compiler.program().hold(filler);

  std::vector<std::function<void()>> copies;
  View inside = y;
  for (const int64_t axis : order) {
    const int64_t before = pads[axis], end = before + x.extents[axis];
    for (const View& border : {inside.sliced(axis, 0, before), inside.sliced(axis, end, extents[axis] - end)})
      if (border.count() > 0) copies.push_back(copying(scalar.broadcast(border.extents), border));
    inside = inside.sliced(axis, before, x.extents[axis]);
  }
  copies.push_back(copying(x, inside));
  compiler.add_step("copy", {x, scalar, y}, [copies] {
    for (const auto& copy : copies) copy();
  });
  return y;
}

}  // namespace nncv::cpu
