// Most of these only make another view of their input, and add no step.
#include "graph/ops/slicing.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/loops.h"
#include "runner/reference/call.h"

namespace nncv::cpu {
namespace {

bool has_constant_operands(const Node& node) { return std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight); }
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
  return {x.buffer, x.dtype, node.outputs[0].extents(), strides, x.start + start};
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

bool concatenate(Compiler& compiler, const Node& node) {
  const std::vector<View> parts = mapped(node.inputs, [&](const Value& part) { return compiler.view(part); });
  const View y = compiler.output(node.outputs[0], std::ranges::max(parts, {}, &View::count).order());
  const int64_t axis = axis_of(node);
  int64_t start = 0;
  for (const View& part : parts) {
    compiler.add_copy(part, y.sliced(axis, start, part.extents[axis]));
    start += part.extents[axis];
  }
  return true;
}

bool pad(Compiler& compiler, const Node& node) {
  if (!has_constant_operands(node) || node.input(3) || AttributeReader(node.attributes).text("mode") != "constant")
    return false;
  const Ints pads = node.inputs[1].known()->integers();
  if (std::ranges::min(pads) < 0) return false;
  const View x = compiler.view(node.inputs[0]), y = compiler.output(node.outputs[0], x.order());
  const Tensor filler = node.input(2) ? node.inputs[2].known()->reshaped({}) : Tensor(x.dtype, {});
  compiler.add_copy(compiler.program().hold(filler).broadcast(y.extents), y);
  View inside = y;
  for (int64_t axis = 0; axis < x.rank(); ++axis) inside = inside.sliced(axis, pads[axis], x.extents[axis]);
  compiler.add_copy(x, inside);
  return true;
}

bool gather(Compiler& compiler, const Node& node) {
  const int64_t axis = axis_of(node), size = node.inputs[0].extents()[axis];
  if (const Tensor* index = node.inputs[1].known(); index != nullptr && index->count() == 1) {
    const View one = compiler.view(node.inputs[0]).sliced(axis, reference::checked_index(index->integer(), size), 1);
    compiler.bind(node.outputs[0], one.reshaped(node.outputs[0].extents()).value());
    return true;
  }
  const View x = compiler.dense(node.inputs[0]), indices = compiler.dense(node.inputs[1]),
             y = compiler.output(node.outputs[0]);
  const int64_t rows = product(first(x.extents, axis)), count = indices.count(),
                width = x.strides[axis] * size_of(x.dtype);
  compiler.add_step("loop", {x, indices, y}, [=] {
    for (int64_t k = 0; k < count; ++k) {
      const int64_t index = reference::checked_index(
          indices.dtype == DType::int32 ? indices.data<int32_t>()[k] : indices.data<int64_t>()[k], size);
      for (int64_t row = 0; row < rows; ++row)
        std::copy_n(x.data<char>() + (((row * size) + index) * width), width,
                    y.data<char>() + (((row * count) + k) * width));
    }
  });
  return true;
}

}  // namespace

Kernels layout() {
  Kernels kernels = {
      {"Concat", concatenate, true},
      {"Expand", as_view<expanded>, true},
      {"Gather", gather, true},
      {"Pad", pad, true},
      {"Slice", as_view<sliced>, true},
      {"Split", split, true},
      {"Transpose", as_view<transposed>, true},
  };
  for (const auto* name : {"Flatten", "Reshape", "Squeeze", "Unsqueeze"})
    kernels.emplace_back(name, as_view<reshaped>, true);
  return kernels;
}

}  // namespace nncv::cpu
