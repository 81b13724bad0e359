#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {
namespace {

template <class T>
void copy_block(const Blocks::Block& block) {
  const int64_t to_step = block.step(0), from_step = block.step(1);
  for (int64_t row = 0; row < block.rows; ++row) {
    T* to = block.row<T>(0, row);
    const T* from = block.row<T>(1, row);
    if (to_step == 1 && from_step == 1)
      std::copy_n(from, block.columns, to);
    else
      for (int64_t k = 0; k < block.columns; ++k) to[k * to_step] = from[k * from_step];
  }
}

void copy_floats(const Blocks::Block& block) {
  vector::execute({}, std::array{block.matrix(1)}, block.matrix(0), block.rows, block.columns);
}

}  // namespace

Blocks::Blocks(Views views) : views_(std::move(views)) {
  const Ints order = views_[0].order();
  std::vector<Axis> axes = mapped(Layout::runs({views_.begin(), views_.end()}, order), [&](const Layout::Run& run) {
    Axis axis{run.length};
    for (size_t k = 0; k < views_.size(); ++k) axis.strides[k] = views_[k].strides[run.innermost_axis];
    return axis;
  });
  axes.resize(std::max<size_t>(axes.size(), 2));

  // A source that lies crosswise is read in whole cache lines if its own innermost axis makes the rows.
  const auto crosswise = std::ranges::find_if(axes, [](const Axis& axis) { return axis.strides[1] == 1; });
  if (crosswise != axes.end() && crosswise != axes.begin()) std::rotate(axes.begin() + 1, crosswise, crosswise + 1);
  // Starting a row costs more than a few elements do, so with three channels last it is better to jump through memory.
  constexpr int64_t short_row = 8;
  if (views_.size() == 2 && axes[0].extent < short_row && axes[1].extent > axes[0].extent) std::swap(axes[0], axes[1]);

  columns_ = axes[0];
  rows_ = axes[1];
  outer_ = drop(axes, 2);
  all_rows_ = views_[0].count() / std::max<int64_t>(columns_.extent, 1);
}

Blocks::Offsets Blocks::offsets_at(int64_t row, int64_t column) const {
  Offsets offsets{};
  const auto advance = [&](const Axis& axis, int64_t& position) {
    if (position == 0) return;
    for (size_t k = 0; k < views_.size(); ++k) offsets[k] += position % axis.extent * axis.strides[k];
    position /= axis.extent;
  };
  advance(columns_, column);
  advance(rows_, row);
  for (const Axis& axis : outer_) advance(axis, row);
  return offsets;
}

Ints prevailing_order(const Views& operands) {
  const auto footprint = [](const View& view) {
    int64_t count = 1;
    for (int64_t axis = 0; axis < view.rank(); ++axis) count *= view.strides[axis] != 0 ? view.extents[axis] : 1;
    return count;
  };
  return std::ranges::max(operands, {}, footprint).order();
}

std::function<void()> copying(const View& from, const View& to) {
  const std::map<int64_t, void (*)(const Blocks::Block&)> by_size = {{1, copy_block<uint8_t>},
                                                                     {2, copy_block<uint16_t>},
                                                                     {4, copy_block<uint32_t>},
                                                                     {8, copy_block<uint64_t>},
                                                                     {16, copy_block<std::array<uint64_t, 2>>}};
  return [blocks = Blocks({to, from}), copy = from.dtype == DType::float32
                                                  ? copy_floats
                                                  : by_size.at(size_of(from.dtype))] { blocks.for_each(1, copy); };
}

}  // namespace nncv::cpu
