#include "runner/cuda/runtime/view.h"

namespace nncv::cuda {

std::optional<Element> element_of(DType dtype) {
  switch (dtype) {
    case DType::float32: return Element::float32;
    case DType::float16: return Element::float16;
    case DType::int64: return Element::int64;
    case DType::int32: return Element::int32;
    case DType::int16: return Element::int16;
    case DType::uint16: return Element::uint16;
    case DType::int8: return Element::int8;
    case DType::uint8: return Element::uint8;
    case DType::boolean: return Element::boolean;
    default: return std::nullopt;
  }
}

Sweep::Sweep(const Views& views) : runs_(Layout::runs(listed<Layout>(views), views[0].order())) {}

Grid Sweep::grid(int64_t neighbours) const {
  Grid grid;
  for (const Layout::Run& run : runs_) {
    const int64_t extent = grid.rank == 0 ? (run.length + neighbours - 1) / neighbours : run.length;
    grid.extents[grid.rank++] = Divisor::of(extent);
    grid.count *= extent;
  }
  return grid;
}

Axes Sweep::strides(const Layout& layout) const {
  Axes found;
  std::ranges::transform(runs_, found.along,
                         [&](const Layout::Run& run) { return layout.strides[run.innermost_axis]; });
  return found;
}

Operand Sweep::operand(const View& view) const { return {view.address(), *element_of(view.dtype), strides(view)}; }

Chain Sweep::chain(const View& result) const {
  return {grid(pack_size), static_cast<int32_t>(width()), operand(result)};
}

}  // namespace nncv::cuda
