#include "runner/cpu/kernels/padding.h"

#include <ranges>

#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {
namespace {

using Copies = std::vector<std::function<void()>>;

View padded_room(Compiler& compiler, const View& x, const Ints& pads, const Ints& order) {
  const Ints extents =
      mapped(row_major(x.rank()), [&](int64_t axis) { return pads[axis] + x.extents[axis] + pads[x.rank() + axis]; });
  return compiler.program().allocate(x.dtype, extents, order);
}

/// Copies the tensor in, and then fills the borders from the innermost axis outwards. `source_of` gets what is filled
/// so far, an axis, and a border's width, which is negative for the one before.
void add_borders(Compiler& compiler, const Views& read, const View& y, const Ints& pads, const auto& source_of) {
  const View& x = read[0];
  View filled = y;
  for (int64_t axis = 0; axis < x.rank(); ++axis) filled = filled.sliced(axis, pads[axis], x.extents[axis]);

  Copies copies = {copying(x, filled)};
  for (const int64_t axis : y.order() | std::views::reverse) {
    for (const int64_t width : {-pads[axis], pads[x.rank() + axis]}) {
      const View border = filled.sliced(axis, width < 0 ? width : x.extents[axis], std::abs(width));
      if (width != 0) copies.push_back(copying(source_of(filled, axis, width).broadcast(border.extents), border));
    }
    filled = filled.sliced(axis, -pads[axis], y.extents[axis]);
  }
  compiler.add_step("copy", concat(read, {y}), [copies] {
    for (const auto& copy : copies) copy();
  });
}

}  // namespace

View add_padded(Compiler& compiler, const View& x, const Ints& pads, const View& filler, const Ints& order) {
  View y = padded_room(compiler, x, pads, order);
  add_borders(compiler, {x, filler}, y, pads, [&](const View&, int64_t, int64_t) -> const View& { return filler; });
  return y;
}

View add_extended(Compiler& compiler, const View& x, const Ints& pads, const std::string& mode) {
  View y = padded_room(compiler, x, pads, x.order());
  add_borders(compiler, {x}, y, pads, [&](const View& filled, int64_t axis, int64_t width) {
    const int64_t size = filled.extents[axis], count = std::abs(width);
    if (mode == "edge") return filled.sliced(axis, width < 0 ? 0 : size - 1, 1);
    if (mode == "wrap") return filled.sliced(axis, width < 0 ? size - count : 0, count);
    return filled.sliced(axis, width < 0 ? 1 : size - 1 - count, count).reversed(axis);
  });
  return y;
}

}  // namespace nncv::cpu
