#include "graph/ops/slicing.h"
#include "reference/families.h"

namespace nncv::reference {
namespace {

void concatenate(Call& call) {
  call.set_output(0, concatenated(mapped(call.data(), &Datum::tensor), call.integer("axis")));
}

void split(Call& call) {
  const int64_t axis = call.integer("axis");
  int64_t start = 0;
  for (int64_t k = 0; k < call.output_count(); ++k) {
    call.set_output(k, sliced(call.input(0), axis, start, call.extents(k)[axis]));
    start += call.extents(k)[axis];
  }
}

void slice(Call& call) {
  const auto [strides, start] =
      ops::slice_view(call.input(0).extents(), strides_of(call.input(0).extents()), call.data());
  call.set_output(0, call.input(0).strided(call.extents(), strides, start));
}

void tile(Call& call) {
  const Tensor& x = call.input(0);
  const Ints repeats = call.input(1).integers();
  Ints spaced, tiled;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    spaced = concat(spaced, {1, x.extents()[axis]});
    tiled = concat(tiled, {repeats[axis], x.extents()[axis]});
  }
  call.set_output(0, x.reshaped(spaced).broadcast(tiled).reshaped(call.extents()));
}

// Which of `size` elements stands at an index that may lie outside them; -1 for the constant.
int64_t padded_index(int64_t index, int64_t size, const std::string& mode) {
  const auto wrapped = [&](int64_t period) { return ((index % period) + period) % period; };
  if (index >= 0 && index < size) return index;
  if (mode == "constant") return -1;
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(index, 0, size - 1);
  if (mode == "wrap") return wrapped(size);
  return size - 1 - std::abs(wrapped((2 * size) - 2) - (size - 1));
}

void pad(Call& call) {
  const Tensor& x = call.input(0);
  const std::string mode = call.text("mode");
  const Ints axes = call.has_input(3) ? normalize_axes(call.input(3).integers(), x.rank()) : iota(0, x.rank());
  const Ints pads = call.input(1).integers(), extents = call.extents();
  Ints before(x.rank()), after(x.rank());
  for (size_t k = 0; k < axes.size(); ++k)
    std::tie(before[axes[k]], after[axes[k]]) = std::pair(pads[k], pads[k + axes.size()]);

  Ints positions{0};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    // Negative pads crop first, and what is left is what gets repeated.
    const int64_t size = x.extents()[axis], cropped = std::max<int64_t>(-before[axis], 0);
    const int64_t kept = size - cropped + std::min<int64_t>(after[axis], 0);
    const Ints sources =
        mapped(iota(0, extents[axis]), [&](int64_t k) { return padded_index(k - before[axis] - cropped, kept, mode); });
    Ints longer;
    for (const int64_t outer : positions)
      for (const int64_t source : sources)
        longer.push_back(outer < 0 || source < 0 ? -1 : (outer * size) + cropped + source);
    positions = std::move(longer);
  }
  std::ranges::replace(positions, -1, x.count());
  call.set_output(
      0, Tensor::joined({x, call.has_input(2) ? call.input(2) : Tensor(x.dtype(), {1})}).take(extents, positions));
}

void depth_to_space(Call& call) {
  const Ints& x = call.input(0).extents();
  const int64_t block = call.integer("blocksize"), channels = call.extents()[1];
  const Tensor moved =
      call.text("mode") == "DCR"
          ? call.input(0).reshaped({x[0], block, block, channels, x[2], x[3]}).transposed({0, 3, 4, 1, 5, 2})
          : call.input(0).reshaped({x[0], channels, block, block, x[2], x[3]}).transposed({0, 1, 4, 2, 5, 3});
  call.set_output(0, moved.reshaped(call.extents()));
}

void space_to_depth(Call& call) {
  const Ints& x = call.input(0).extents();
  const int64_t block = call.integer("blocksize");
  const Tensor blocks = call.input(0).reshaped({x[0], x[1], x[2] / block, block, x[3] / block, block});
  call.set_output(0, blocks.transposed({0, 3, 5, 1, 2, 4}).reshaped(call.extents()));
}

void trilu(Call& call) {
  const Tensor& x = call.input(0);
  const int64_t diagonal = call.has_input(1) ? call.input(1).integer() : 0;
  const int64_t rows = x.extents()[x.rank() - 2], columns = x.extents().back();
  const bool upper = call.flag("upper");
  const Ints positions = mapped(iota(0, x.count()), [&](int64_t k) {
    const int64_t offset = (k % columns) - (k / columns % rows);
    return (upper ? offset >= diagonal : offset <= diagonal) ? k : x.count();
  });
  call.set_output(0, Tensor::joined({x, Tensor(x.dtype(), {1})}).take(x.extents(), positions));
}

}  // namespace

Kernels layout() {
  return {
      {"Transpose", [](Call& call) { call.set_output(0, call.input(0).transposed(call.integers("perm"))); }},
      {"Concat", concatenate},
      {"Split", split},
      {"Slice", slice},
      {"Expand", [](Call& call) { call.set_output(0, call.input(0).broadcast(call.extents())); }},
      {"Tile", tile},
      {"Pad", pad},
      {"DepthToSpace", depth_to_space},
      {"SpaceToDepth", space_to_depth},
      {"Trilu", trilu},
  };
}

}  // namespace nncv::reference
