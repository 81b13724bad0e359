#include <ranges>

#include "reference/resize.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/threads.h"

namespace nncv::cpu {
namespace {

using reference::Blend;

// Both views are dense in one order, so whatever lies inside the axis is one row.
void blend_rows(const View& x, const View& y, int64_t axis, const std::vector<Blend>& blends) {
  const int64_t width = y.strides[axis], length = std::ssize(blends), source_length = x.extents[axis];
  const float* source = x.data();
  float* target = y.data();
  parallel_for(y.count() / width, width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Blend& blend = blends[row % length];
      float* to = target + (row * width);
      if (blend.weights.size() == 1 && blend.weights[0] == 1) {
        std::copy_n(source + (((row / length * source_length) + blend.indices[0]) * width), width, to);
        continue;
      }
      for (size_t tap = 0; tap < blend.indices.size(); ++tap) {
        const float* from = source + (((row / length * source_length) + blend.indices[tap]) * width);
        const auto weight = static_cast<float>(blend.weights[tap]);
        for (int64_t k = 0; k < width; ++k) to[k] = (tap == 0 ? 0 : to[k]) + (weight * from[k]);
      }
    }
  });
}

bool resize(Compiler& compiler, const Node& node) {
  const bool crops = AttributeReader(node.attributes).text("coordinate_transformation_mode") == "tf_crop_and_resize";
  if (crops || !std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight)) return false;
  const Data operands = mapped(
      node.inputs, [](const Value& input) { return input.known() != nullptr ? Datum(*input.known()) : Datum(); });
  const Ints order = compiler.view(node.inputs[0]).order();
  View x = compiler.dense(node.inputs[0], order);

  // The innermost axis goes first, while the tensor is still small, because its rows are the shortest.
  for (const int64_t axis : order | std::views::reverse) {
    const std::vector<Blend> blends = reference::resize_blends(node, operands, axis);
    const auto stays = [](const Blend& blend, int64_t index) { return blend.indices == Ints{index}; };
    if (std::ranges::equal(blends, iota(0, x.extents[axis]), stays)) continue;
    const View y = compiler.program().allocate(DType::float32, replaced(x.extents, axis, std::ssize(blends)), order);
    compiler.add_step("loop", {x, y}, [=] { blend_rows(x, y, axis, blends); });
    x = y;
  }
  compiler.bind(node.outputs[0], x);
  return true;
}

}  // namespace

Kernels resampling() {
  return {
      {"Resize", resize},
  };
}

}  // namespace nncv::cpu
