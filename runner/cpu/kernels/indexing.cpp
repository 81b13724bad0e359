// Ops that find elements by indices. Each is a walk with strides, to which an offset for each index is added.
#include "reference/call.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {
namespace {

/// Where the indexed elements lie in a tensor.
struct Addresses {
  /// Has their extents, and stands still along the axes that are indexed.
  View walk;
  /// What is added to the walk, as int64 of the same extents.
  View offsets;
};

/// For each tuple of indices into some axes of a tensor, how far in it points.
template <class Index>
void find_offsets(const Index* indices, const Layout& axes, std::span<int64_t> offsets) {
  const int64_t rank = axes.rank();
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t size = axes.extents[axis], stride = axes.strides[axis];
    for (int64_t k = 0; k < std::ssize(offsets); ++k) {
      const int64_t index = indices[(k * rank) + axis];
      offsets[k] = (axis > 0 ? offsets[k] : 0) +
                   (stride * (index >= 0 && index < size ? index : reference::checked_index(index, size)));
    }
  }
}

View offsets_of(Compiler& compiler, const Value& indices, const Layout& axes, const Ints& extents) {
  if (indices.known() != nullptr) {
    Tensor offsets(DType::int64, extents);
    find_offsets(indices.known()->integers().data(), axes, std::span(offsets.mutable_data<int64_t>(), offsets.count()));
    return compiler.program().hold(offsets);
  }
  const View given = compiler.dense(indices);
  View offsets = compiler.program().allocate(DType::int64, extents, row_major(std::ssize(extents)));
  compiler.add_step("offsets", {given, offsets}, [=] {
    const std::span all(offsets.data<int64_t>(), offsets.count());
    given.dtype == DType::int32 ? find_offsets(given.data<int32_t>(), axes, all)
                                : find_offsets(given.data<int64_t>(), axes, all);
  });
  return offsets;
}

Addresses slices_along_axis(Compiler& compiler, const Node& node, const View& x) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  const Ints tuples = node.inputs[1].extents(), extents = node.outputs[0].extents();
  const Ints strides = concat(concat(first(x.strides, axis), Ints(tuples.size(), 0)), drop(x.strides, axis + 1));
  const View offsets =
      offsets_of(compiler, node.inputs[1], x.transposed({axis}), concat(tuples, Ints(x.rank() - axis - 1, 1)));
  return {x.with({extents, strides, x.start}), offsets.broadcast(extents)};
}

Addresses elements_along_axis(Compiler& compiler, const Node& node, const View& x) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  const Ints extents = node.inputs[1].extents();
  return {x.with({extents, replaced(x.strides, axis, 0), x.start}),
          offsets_of(compiler, node.inputs[1], x.transposed({axis}), extents)};
}

Addresses slices_at_coordinates(Compiler& compiler, const Node& node, const View& x) {
  const Ints given = node.inputs[1].extents(), tuples = first(given, std::ssize(given) - 1);
  const int64_t batch_axes = AttributeReader(node.attributes).integer("batch_dims", 0), end = batch_axes + given.back();
  const Ints extents = concat(tuples, drop(x.extents, end));
  const Ints strides =
      concat(concat(first(x.strides, batch_axes), Ints(tuples.size() - batch_axes, 0)), drop(x.strides, end));
  const View offsets = offsets_of(compiler, node.inputs[1], x.transposed(iota(batch_axes, end)),
                                  concat(tuples, Ints(x.rank() - end, 1)));
  return {x.with({extents, strides, x.start}), offsets.broadcast(extents)};
}

/// The addresses as a view, if the indices are known and evenly spaced, as those of an exported slice are.
std::optional<View> as_strides(const Addresses& addresses) {
  const auto& [walk, offsets] = addresses;
  if (!offsets.buffer->is_constant) return std::nullopt;
  const std::span known(offsets.data<int64_t>(), offsets.count());
  Ints steps, extents;
  for (int64_t axis = 0; axis < walk.rank(); ++axis) {
    extents.push_back(offsets.strides[axis] == 0 ? 1 : walk.extents[axis]);
    steps.push_back(extents.back() > 1 ? known[offsets.strides[axis]] - known[0] : 0);
  }
  if (!std::ranges::equal(strided_positions(extents, steps, known[0]), known.first(product(extents))))
    return std::nullopt;
  std::ranges::transform(steps, walk.strides, steps.begin(), std::plus{});
  return walk.with({walk.extents, steps, walk.start + known[0]});
}

bool has_no_element_twice(const View& view) {
  Ints axes = row_major(view.rank());
  std::ranges::sort(axes, {}, [&](int64_t axis) { return std::abs(view.strides[axis]); });
  int64_t reach = 0;
  for (const int64_t axis : axes) {
    if (view.extents[axis] > 1 && std::abs(view.strides[axis]) <= reach) return false;
    reach += (view.extents[axis] - 1) * std::abs(view.strides[axis]);
  }
  return true;
}

/// Bytes, which need no alignment.
template <size_t size>
using Element = std::array<char, size>;

/// Calls `move(plain, addressed)` for each element of a block of those two and the offsets.
template <class T, auto move>
void move_block(const Blocks::Block& block) {
  const int64_t plain_step = block.step(0), walk_step = block.step(1), offset_step = block.step(2),
                count = block.columns;
  for (int64_t row = 0; row < block.rows; ++row) {
    T* __restrict plain = block.row<T>(0, row);
    T* __restrict walk = block.row<T>(1, row);
    const int64_t* offsets = block.row<int64_t>(2, row);
    if (offset_step == 0 && plain_step == 1 && walk_step == 1)
      move(plain, walk + *offsets, count);
    else
      for (int64_t k = 0; k < count; ++k)
        move(plain + (k * plain_step), walk + (k * walk_step) + offsets[k * offset_step], 1);
  }
}

using Mover = void (*)(const Blocks::Block&);

constexpr auto fetch = [](auto* plain, auto* addressed, int64_t count) {
  std::memcpy(plain, addressed, count * sizeof *plain);
};
constexpr auto replace = [](auto* plain, auto* addressed, int64_t count) { fetch(addressed, plain, count); };
template <auto function>
constexpr auto merge = [](auto* plain, auto* addressed, int64_t count) {
  std::transform(addressed, addressed + count, plain, addressed, function);
};

template <auto move>
Mover mover_for(DType dtype) {
  constexpr std::array by_size{move_block<Element<1>, move>, move_block<Element<2>, move>, move_block<Element<4>, move>,
                               move_block<Element<8>, move>, move_block<Element<16>, move>};
  return by_size[std::countr_zero<uint64_t>(size_of(dtype))];
}

template <Addresses (*addresses_of)(Compiler&, const Node&, const View&)>
bool gather(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]);
  const Addresses addresses = addresses_of(compiler, node, x);
  if (const auto view = as_strides(addresses)) {
    compiler.bind(node.outputs[0], *view);
    return true;
  }

  const auto& [walk, offsets] = addresses;
  const View y = compiler.output(node.outputs[0], x.rank() == walk.rank() ? x.order() : row_major(walk.rank()));
  // A stored table is only copied from, so it may stay unaligned, and most of it unread.
  compiler.add_step(
      "copy", x.buffer->is_constant ? Views{offsets, y} : Views{x, offsets, y},
      [blocks = Blocks({y, walk, offsets}), mover = mover_for<fetch>(x.dtype)] { blocks.for_each(1, mover); });
  return true;
}

template <Addresses (*addresses_of)(Compiler&, const Node&, const View&)>
bool scatter(Compiler& compiler, const Node& node) {
  static const std::map<std::string, Mover> merging_floats = {
      {"add", move_block<float, merge<std::plus{}>>},
      {"mul", move_block<float, merge<std::multiplies{}>>},
      {"max", move_block<float, merge<reference::greater_of>>},
      {"min", move_block<float, merge<reference::lesser_of>>},
  };
  const std::string reduction = AttributeReader(node.attributes).text("reduction");
  const View x = compiler.view(node.inputs[0]);
  if (reduction != "none" && x.dtype != DType::float32) return false;

  const View y = compiler.output(node.outputs[0], x.order());
  compiler.add_copy(x, y);
  const Addresses addresses = addresses_of(compiler, node, y);
  if (const auto view = as_strides(addresses); view && reduction == "none" && has_no_element_twice(*view)) {
    compiler.add_copy(compiler.view(node.inputs[2]), *view);
    return true;
  }

  const View updates = compiler.dense(node.inputs[2]);
  const Mover mover = reduction == "none" ? mover_for<replace>(x.dtype) : merging_floats.at(reduction);
  compiler.add_step("copy", {updates, addresses.offsets, y},
                    [mover, blocks = Blocks({updates, addresses.walk, addresses.offsets})] {
                      // Two indices may name one element.
                      const ThreadLimit alone(1);
                      blocks.for_each(1, mover);
                    });
  return true;
}

}  // namespace

Kernels indexing() {
  return {
      {"Gather", gather<slices_along_axis>, true},         {"GatherElements", gather<elements_along_axis>, true},
      {"GatherND", gather<slices_at_coordinates>, true},   {"ScatterElements", scatter<elements_along_axis>, true},
      {"ScatterND", scatter<slices_at_coordinates>, true},
  };
}

}  // namespace nncv::cpu
