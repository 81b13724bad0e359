// Most of these only make another view of their input, and add no step.
#include "graph/ops/op.h"
#include "graph/ops/slicing.h"
#include "runner/cpu/kernels/padding.h"
#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {
namespace {

bool has_constant_operands(const Node& node) {
  return std::ranges::all_of(drop(node.reads(), 1), [](const Value& operand) { return operand.known() != nullptr; });
}
int64_t axis_of(const Node& node) { return AttributeReader(node.attributes).integer("axis"); }

template <View (*view_of)(Compiler&, const Node&)>
bool as_view(Compiler& compiler, const Node& node) {
  if (!has_constant_operands(node)) return false;
  compiler.bind(node.outputs[0], view_of(compiler, node));
  return true;
}

View reshaped(Compiler& compiler, const Node& node) {
  const Ints extents = node.outputs[0].extents();
  const auto view = compiler.view(node.inputs[0]).reshaped(extents);
  return view ? *view : compiler.dense(node.inputs[0]).reshaped(extents).value();
}

View transposed(Compiler& compiler, const Node& node) {
  return compiler.view(node.inputs[0]).transposed(AttributeReader(node.attributes).integers("perm"));
}
View expanded(Compiler& compiler, const Node& node) {
  return compiler.view(node.inputs[0]).broadcast(node.outputs[0].extents());
}

View sliced(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]);
  const Data operands = mapped(
      node.inputs, [](const Value& input) { return input.known() != nullptr ? Datum(*input.known()) : Datum(); });
  const auto [strides, start] = ops::slice_view(x.extents, x.strides, operands);
  return x.with({node.outputs[0].extents(), strides, x.start + start});
}

bool split(Compiler& compiler, const Node& node) {
  if (!has_constant_operands(node)) return false;
  const int64_t axis = axis_of(node);
  int64_t start = 0;
  for (const Value& part : node.outputs) {
    compiler.bind(part, compiler.view(node.inputs[0]).sliced(axis, start, part.extents()[axis]));
    start += part.extents()[axis];
  }
  return true;
}

// A part that its kernel wrote straight into the result is not copied.
bool concatenate(Compiler& compiler, const Node& node) {
  const Views parts = mapped(node.inputs, [&](const Value& part) { return compiler.view(part); });
  const View y = compiler.room_for(node, std::ranges::max(parts, {}, &View::count).order());
  const int64_t axis = axis_of(node);
  int64_t start = 0;
  for (const View& part : parts) {
    const View place = y.sliced(axis, start, part.extents[axis]);
    if (part.buffer != y.buffer || part.start != place.start || part.strides != place.strides)
      compiler.add_copy(part, place);
    start += part.extents[axis];
  }
  compiler.bind(node.outputs[0], y);
  return true;
}

bool pad(Compiler& compiler, const Node& node) {
  if (!has_constant_operands(node)) return false;
  View x = compiler.view(node.inputs[0]);
  const Ints listed = node.inputs[1].known()->integers();
  const Ints axes = node.input(3) ? normalize_axes(node.inputs[3].known()->integers(), x.rank()) : row_major(x.rank());
  const std::string mode = AttributeReader(node.attributes).text("mode");

  Ints pads(2 * x.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t axis = axes[k], before = listed[k], after = listed[axes.size() + k];
    const int64_t kept = x.extents[axis] + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
    if (kept <= 0 || ((mode == "reflect" || mode == "wrap") && std::max(before, after) >= kept)) return false;
    x = x.sliced(axis, std::max<int64_t>(-before, 0), kept);
    pads[axis] = std::max<int64_t>(before, 0);
    pads[x.rank() + axis] = std::max<int64_t>(after, 0);
  }
  const Tensor filler = node.input(2) ? node.inputs[2].known()->reshaped({}) : Tensor(x.dtype, {});
  compiler.bind(node.outputs[0], mode == "constant"
                                     ? add_padded(compiler, x, pads, compiler.program().hold(filler), x.order())
                                     : add_extended(compiler, x, pads, mode));
  return true;
}

// Each axis becomes two, of which the first counts the repetitions.
bool tile(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]), y = compiler.output(node.outputs[0], x.order());
  Layout from{{}, {}, x.start}, to{{}, {}, y.start};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    from.extents = to.extents = concat(to.extents, {y.extents[axis] / x.extents[axis], x.extents[axis]});
    from.strides = concat(from.strides, {0, x.strides[axis]});
    to.strides = concat(to.strides, {x.extents[axis] * y.strides[axis], y.strides[axis]});
  }
  compiler.add_copy(x.with(from), y.with(to));
  return true;
}

bool triangle(Compiler& compiler, const Node& node) {
  if (!has_constant_operands(node)) return false;
  const View x = compiler.dense(node.inputs[0]), y = compiler.output(node.outputs[0]);
  const int64_t rows = x.extents[x.rank() - 2], columns = x.extents.back(), size = size_of(x.dtype);
  const int64_t diagonal = std::clamp(node.input(1) ? node.inputs[1].known()->integer() : 0, -rows, columns);
  const bool is_upper = AttributeReader(node.attributes).flag("upper");
  compiler.add_step("copy", {x, y}, [=] {
    parallel_for(x.count() / columns, columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t start = row * columns * size,
                      edge = std::clamp<int64_t>((row % rows) + diagonal + (is_upper ? 0 : 1), 0, columns);
        const Share left(start, start + (edge * size)), right(left.end, start + (columns * size));
        const Share kept = is_upper ? right : left, dropped = is_upper ? left : right;
        std::copy_n(x.data<char>() + kept.begin, kept.size(), y.data<char>() + kept.begin);
        std::fill_n(y.data<char>() + dropped.begin, dropped.size(), 0);
      }
    });
  });
  return true;
}

}  // namespace

Kernels layout() {
  Kernels kernels = {
      {"Concat", concatenate, true},
      {"Expand", as_view<expanded>, true},
      {"Pad", pad, true},
      {"Slice", as_view<sliced>, true},
      {"Split", split, true},
      {"Tile", tile, true},
      {"Transpose", as_view<transposed>, true},
      {"Trilu", triangle, true},
  };
  for (const std::string_view name : core_op_names(Trait::reshapes))
    kernels.emplace_back(name, as_view<reshaped>, true);
  return kernels;
}

}  // namespace nncv::cpu
