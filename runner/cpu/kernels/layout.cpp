// Most of these only make another view of their input, and add no step.
#include "graph/ops/op.h"
#include "graph/ops/slicing.h"
#include "reference/call.h"
#include "runner/cpu/kernels/padding.h"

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
  if (!has_constant_operands(node) || node.input(3) || AttributeReader(node.attributes).text("mode") != "constant")
    return false;
  const Ints pads = node.inputs[1].known()->integers();
  if (pads.empty() || std::ranges::min(pads) < 0) return false;
  const View x = compiler.view(node.inputs[0]);
  const Tensor filler = node.input(2) ? node.inputs[2].known()->reshaped({}) : Tensor(x.dtype, {});
  compiler.bind(node.outputs[0], add_padded(compiler, x, pads, filler, x.order()));
  return true;
}

bool gather_one(Compiler& compiler, const Node& node) {
  const Tensor* index = node.inputs[1].known();
  if (index == nullptr || index->count() != 1) return false;
  const View x = compiler.view(node.inputs[0]);
  const int64_t axis = axis_of(node);
  const View one = x.sliced(axis, reference::checked_index(index->integer(), x.extents[axis]), 1);
  compiler.bind(node.outputs[0], one.reshaped(node.outputs[0].extents()).value());
  return true;
}

}  // namespace

Kernels layout() {
  Kernels kernels = {
      {"Concat", concatenate, true},
      {"Expand", as_view<expanded>, true},
      {"Gather", gather_one, true},
      {"Pad", pad, true},
      {"Slice", as_view<sliced>, true},
      {"Split", split, true},
      {"Transpose", as_view<transposed>, true},
  };
  for (const std::string_view name : core_op_names(Trait::reshapes))
    kernels.emplace_back(name, as_view<reshaped>, true);
  return kernels;
}

}  // namespace nncv::cpu
