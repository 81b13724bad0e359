#include "runner/cpu/compiler.h"
#include "runner/cpu/loops.h"

namespace nncv::cpu {
namespace {

/// A dense array as [outer, length, inner], to be reduced over the middle.
struct Lanes {
  int64_t outer, length, inner;
};

// Sums are kept in double, so that long ones lose nothing. Neighbouring lanes go together, a block at a time.
void reduce_lanes(const float* x, float* y, const Lanes& lanes, double divisor, auto combine) {
  constexpr int64_t block = 64;
  const int64_t blocks = (lanes.inner + block - 1) / block;
  parallel_for(lanes.outer * blocks, lanes.length * std::min(block, lanes.inner), [&](int64_t begin, int64_t end) {
    std::array<double, block> totals{};
    for (int64_t k = begin; k < end; ++k) {
      const int64_t row = k / blocks, column = k % blocks * block, width = std::min(block, lanes.inner - column);
      const float* from = x + (row * lanes.length * lanes.inner) + column;
      std::copy_n(from, width, totals.begin());
      for (int64_t step = 1; step < lanes.length; ++step)
        for (int64_t at = 0; at < width; ++at)
          totals.data()[at] = combine(totals.data()[at], double{from[(step * lanes.inner) + at]});
      for (int64_t at = 0; at < width; ++at)
        y[(row * lanes.inner) + column + at] = static_cast<float>(totals[at] / divisor);
    }
  });
}

std::optional<Ints> axes_of(const Node& node) {
  const int64_t rank = node.inputs[0].rank();
  if (node.op.starts_with("Global")) return iota(2, rank);
  if (!node.input(1)) return AttributeReader(node.attributes).flag("noop_with_empty_axes") ? Ints{} : iota(0, rank);
  if (!node.inputs[1].is_weight()) return std::nullopt;
  return normalize_axes(node.inputs[1].known()->integers(), rank);
}

template <auto combine, bool averages = false>
bool reduce(Compiler& compiler, const Node& node) {
  const auto axes = axes_of(node);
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
  compiler.add_step("loop", {x, y}, [=] {
    reduce_lanes(x.data(), y.data(), lanes, averages ? static_cast<double>(lanes.length) : 1, combine);
  });
  return true;
}

}  // namespace

Kernels reduction() {
  return {
      {"GlobalAveragePool", reduce<std::plus{}, true>},
      {"GlobalMaxPool", reduce<larger>},
      {"ReduceMax", reduce<larger>},
      {"ReduceMean", reduce<std::plus{}, true>},
      {"ReduceMin", reduce<smaller>},
      {"ReduceSum", reduce<std::plus{}>},
  };
}

}  // namespace nncv::cpu
