// Ops that find their elements through tables: gathering, scattering, padding, tiling and resizing.
#include "graph/build/emitter.h"
#include "reference/call.h"
#include "reference/resize.h"
#include "runner/cuda/chains.h"

namespace nncv::cuda {
namespace {

/// `x` and `indices` have the result's extents, and `x` does not move along the axis that the indices point into.
void launch_gather(Compiler& compiler, const View& x, const View& indices, int32_t size, int32_t stride,
                   const Links& links, const View& y) {
  const View fault = compiler.watch([size](int64_t index) { reference::checked_index(index, size); });
  launch_chain(compiler, "gather", links, y, {x, indices}, [=](const Chain& chain, const Sweep& sweep) -> Launch {
    if (is_float(x.dtype))
      return Gather<float>{chain, sweep.operand(x), sweep.operand(indices), size, stride, fault.address()};
    return Gather<int64_t>{chain, sweep.operand(x), sweep.operand(indices), size, stride, fault.address()};
  });
}

/// The axes of the indices take the place of `axis`.
void gather_slices(Compiler& compiler, const View& x, int64_t axis, const View& indices, const Links& links,
                   const View& y) {
  const Ints before = first(x.strides, axis), after = drop(x.strides, axis + 1);
  const View slices = x.with(y.extents, concat(concat(before, Ints(indices.rank(), 0)), after));
  const View spread = indices.with(y.extents, concat(concat(Ints(axis, 0), indices.strides), Ints(after.size(), 0)));
  launch_gather(compiler, slices, spread, x.extents[axis], x.strides[axis], links, y);
}

void gather(Compiler& compiler, const Node& node) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  const View x = compiler.view(node.inputs[0]);
  if (const Value& index = node.inputs[1]; index.is_weight() && index.known()->count() == 1) {
    const View one = x.at(axis, reference::checked_index(index.known()->integer(), x.extents[axis]));
    compiler.bind(node.outputs[0], *one.reshaped(node.outputs[0].extents()));
    return;
  }
  const Tail tail = Tail::of(compiler, node.outputs[0]);
  const int64_t rank = tail.result.rank();
  const View y = compiler.allocate(tail.result, rank == x.rank() ? x.order() : row_major(rank), x);
  gather_slices(compiler, x, axis, compiler.view(node.inputs[1]), tail.links, y);
  tail.settle(compiler, y);
}

void gather_elements(Compiler& compiler, const Node& node) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  const View x = compiler.view(node.inputs[0]), indices = compiler.view(node.inputs[1]);
  const View y = compiler.allocate(node.outputs[0], indices.order(), x);
  launch_gather(compiler, x.with(y.extents, replaced(x.strides, axis, 0)), indices, x.extents[axis], x.strides[axis],
                {}, y);
  compiler.bind(node.outputs[0], y);
}

/// Rearranges each axis in turn, by the list of its indices that `sources` gives.
void gather_axes(Compiler& compiler, const Node& node, const std::function<Ints(int64_t axis)>& sources) {
  View x = compiler.view(node.inputs[0]);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Ints indices = sources(axis);
    if (indices == iota(0, x.extents[axis])) continue;
    const View y = compiler.program().allocate(x.dtype, replaced(x.extents, axis, std::ssize(indices)), x.order());
    gather_slices(compiler, x, axis, compiler.program().hold(Tensor::list(indices).cast(DType::int32)), {}, y);
    x = y;
  }
  compiler.bind(node.outputs[0], x);
}

void tile(Compiler& compiler, const Node& node) {
  gather_axes(compiler, node, [&](int64_t axis) {
    const int64_t size = node.inputs[0].extents()[axis];
    return mapped(iota(0, node.outputs[0].extents()[axis]), [&](int64_t index) { return index % size; });
  });
}

// The reference scatters the places of the updates among those of the data, which gives a table to gather by.
void scatter(Compiler& compiler, const Node& node) {
  const Value &data = node.inputs[0], &updates = node.inputs[2];
  const int64_t count = product(data.extents()), all = count + product(updates.extents());
  Node numbered = node;
  numbered.inputs[0] = constant(Tensor::of(DType::int32, data.extents(), iota(0, count)));
  numbered.inputs[2] = constant(Tensor::of(DType::int32, updates.extents(), iota(count, all)));
  numbered.outputs = {Value("", numbered.inputs[0].type())};
  const Tensor sources = reference::interpret(numbered, known_inputs(numbered))[0].tensor();

  const View both = compiler.program().allocate(data.dtype(), {all}, {0});
  launch_map(compiler, compiler.view(data), *both.sliced(0, 0, count).reshaped(data.extents()));
  launch_map(compiler, compiler.view(updates), *both.sliced(0, count, all - count).reshaped(updates.extents()));
  const View y = compiler.program().allocate(data.dtype(), data.extents(), row_major(data.rank()));
  gather_slices(compiler, both, 0, compiler.program().hold(sources), {}, y);
  compiler.bind(node.outputs[0], y);
}

bool assigns_known_places(const Node& node) {
  return node.inputs[1].is_weight() && AttributeReader(node.attributes).text("reduction") == "none" &&
         std::ranges::none_of(node.inputs, [](const Value& input) { return product(input.extents()) == 0; });
}

/// All beginnings, then all ends, for every axis.
Ints pads_of(const Node& node) {
  const int64_t rank = node.inputs[0].rank();
  const Ints axes = node.input(3) ? normalize_axes(node.inputs[3].known()->integers(), rank) : iota(0, rank);
  const Ints given = node.inputs[1].known()->integers();
  Ints pads(2 * rank);
  for (size_t k = 0; k < given.size(); ++k) pads[axes[k % axes.size()] + (k < axes.size() ? 0 : rank)] = given[k];
  return pads;
}

// For the modes that repeat elements, the reference pads a list of the axis's indices.
void pad(Compiler& compiler, const Node& node) {
  const Ints pads = pads_of(node);
  const View x = compiler.view(node.inputs[0]);
  if (AttributeReader(node.attributes).text("mode") == "constant") {
    const Value& filler = node.input(2) ? node.inputs[2] : scalar(node.inputs[0].dtype(), 0);
    compiler.bind(node.outputs[0], padded(compiler, x, x.order(), pads, compiler.view(filler)));
    return;
  }
  gather_axes(compiler, node, [&](int64_t axis) {
    Node along_axis = node;
    along_axis.inputs = {constant(iota(0, x.extents[axis])), constant(Ints{pads[axis], pads[axis + x.rank()]})};
    return reference::interpret(along_axis, known_inputs(along_axis))[0].tensor().integers();
  });
}

bool pads_outwards(const Node& node) {
  return has_constant_operands(node) && std::ranges::all_of(pads_of(node), [](int64_t pad) { return pad >= 0; });
}

using Blends = std::vector<reference::Blend>;

/// A row of taps for each blend. A tap takes the room of an int64.
Tensor table_of(const Blends& blends) {
  const int64_t most = std::ranges::max(
      mapped(blends, [](const auto& blend) { return std::max<int64_t>(std::ssize(blend.indices), 1); }));
  Tensor table(DType::int64, {std::ssize(blends), most});
  static_assert(sizeof(Tap) == sizeof(int64_t));
  Tap* tap = table.mutable_data<Tap>();
  for (const auto& [indices, weights] : blends)
    for (int64_t k = 0; k < most; ++k) *tap++ = k < std::ssize(indices) ? Tap(indices[k], weights[k]) : Tap(-1, 0);
  return table;
}

void launch_blend(Compiler& compiler, const View& x, int64_t axis, const Blends& blends, float outside,
                  const Links& links, const View& y) {
  const View table = compiler.program().hold(table_of(blends));
  const View lines = x.with(y.extents, replaced(x.strides, axis, 0));
  const View taps = table.with(y.extents, replaced(Ints(y.rank(), 0), axis, table.extents[1]));
  launch_chain(compiler, "resize", links, y, {lines, taps}, [=](const Chain& chain, const Sweep& sweep) {
    return Blend(chain, sweep.operand(lines), sweep.operand(taps), table.extents[1], x.strides[axis], outside);
  });
}

bool keeps_axis(const Blends& blends, int64_t size) {
  const auto stays = [&](int64_t index) { return blends[index].indices == Ints{index}; };
  return std::ssize(blends) == size && std::ranges::all_of(iota(0, size), stays);
}

// One axis after the other, the innermost first: it is the dearest for each element, and the tensor still is small.
void resize(Compiler& compiler, const Node& node) {
  View x = compiler.view(node.inputs[0]);
  const auto outside = static_cast<float>(AttributeReader(node.attributes).real("extrapolation_value"));
  std::vector<std::pair<int64_t, Blends>> passes;
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis)
    if (Blends blends = reference::resize_blends(node, known_inputs(node), axis); !keeps_axis(blends, x.extents[axis]))
      passes.emplace_back(axis, std::move(blends));

  const Tail tail = passes.empty() ? Tail{{}, node.outputs[0]} : Tail::of(compiler, node.outputs[0]);
  for (const auto& [axis, blends] : passes) {
    const View y = compiler.program().allocate(x.dtype, replaced(x.extents, axis, std::ssize(blends)), x.order());
    launch_blend(compiler, x, axis, blends, outside, axis == passes.back().first ? tail.links : Links{}, y);
    x = y;
  }
  tail.settle(compiler, x);
}

}  // namespace

OpRules lookup() {
  const auto always = [](const Node&) { return true; };
  return {
      {"Gather", gather, always},
      {"GatherElements", gather_elements, always},
      {"Pad", pad, pads_outwards},
      {"Resize", resize, [](const Node& node) { return gives_floats(node) && has_constant_operands(node); }},
      {"ScatterElements", scatter, assigns_known_places},
      {"ScatterND", scatter, assigns_known_places},
      {"Tile", tile, has_constant_operands},
  };
}

}  // namespace nncv::cuda
