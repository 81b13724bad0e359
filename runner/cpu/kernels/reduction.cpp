#include "graph/ops/properties.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/rows.h"

namespace nncv::cpu {
namespace {

using enum vector::Reduction;

/// A dense array as [outer, length, inner], to be reduced over the middle.
struct Lanes {
  int64_t outer, length, inner;
};

void reduce_lanes(vector::Reduction kind, const float* x, const Lanes& lanes, float divisor, float* y) {
  constexpr int64_t block = 64;
  const int64_t blocks = units_in(lanes.inner, block);
  parallel_for(lanes.outer * blocks, lanes.length * std::min(block, lanes.inner), [&](int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; ++k) {
      const int64_t row = k / blocks, column = k % blocks * block;
      vector::reduce(kind, x + (row * lanes.length * lanes.inner) + column, lanes.length, lanes.inner,
                     std::min(block, lanes.inner - column), divisor, y + (row * lanes.inner) + column);
    }
  });
}

template <vector::Reduction kind, bool averages = false>
bool reduce(Compiler& compiler, const Node& node) {
  const auto axes = reduced_axes(node);
  if (!axes || axes->empty()) return false;

  // The reduced axes are brought together where the first of them lies, which as a rule moves nothing.
  const auto is_reduced = [&](int64_t axis) { return std::ranges::contains(*axes, axis); };
  Ints order = compiler.view(node.inputs[0]).order();
  const auto reduced = std::ranges::find_if(order, is_reduced);
  const int64_t before = reduced - order.begin();
  std::stable_partition(reduced, order.end(), is_reduced);

  const View x = compiler.dense(node.inputs[0], order);
  const Ints physical = picked(x.extents, order);
  const Lanes lanes{product(first(physical, before)), product(picked(x.extents, *axes)),
                    product(drop(physical, before + std::ssize(*axes)))};
  Ints kept = x.extents;
  for (const int64_t axis : *axes) kept[axis] = 1;
  const View y = compiler.program().allocate(DType::float32, kept, order);
  compiler.bind(node.outputs[0], y.reshaped(node.outputs[0].extents()).value());
  compiler.add_step("reduction", {x, y}, [=] {
    reduce_lanes(kind, x.data(), lanes, averages ? static_cast<float>(lanes.length) : 1, y.data());
  });
  return true;
}

}  // namespace

Kernels reduction() {
  return {
      {"GlobalAveragePool", reduce<sum, true>}, {"GlobalMaxPool", reduce<maximum>}, {"ReduceMax", reduce<maximum>},
      {"ReduceMean", reduce<sum, true>},        {"ReduceMin", reduce<minimum>},     {"ReduceSum", reduce<sum>},
  };
}

}  // namespace nncv::cpu
