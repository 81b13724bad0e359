#include "graph/ops/properties.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/kernels/lanes.h"
#include "runner/cpu/vector/rows.h"
#include "runner/cpu/vector/widest.h"

namespace nncv::cpu {
namespace {

using vector::Reduction::sum, vector::Reduction::maximum, vector::Reduction::minimum;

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
    lanes.for_each(1, [&](int64_t row, int64_t column, int64_t count) {
      vector::reduce(kind, x.data() + lanes.start(row, column), lanes.length, lanes.inner, count,
                     averages ? static_cast<float>(lanes.length) : 1, y.data() + (row * lanes.inner) + column);
    });
  });
  return true;
}

template <class T>
struct RunningSums {
  const T* x;
  T* y;
  int64_t length, step, count;
  bool is_exclusive;
};

template <class T, class Total>
void sum_along(const RunningSums<T>& lanes) {
  const auto sum = [lanes](auto count) {
    std::array<Total, Lanes::block> storage{};
    // A checked index would keep the loops from being vectorized.
    Total* __restrict totals = storage.data();
    for (int64_t place = 0; place < lanes.length; ++place) {
      const T* __restrict from = lanes.x + (place * lanes.step);
      T* __restrict to = lanes.y + (place * lanes.step);
      if (lanes.is_exclusive)
        for (int64_t k = 0; k < count; ++k) to[k] = static_cast<T>(std::exchange(totals[k], totals[k] + from[k]));
      else
        for (int64_t k = 0; k < count; ++k) to[k] = static_cast<T>(totals[k] += from[k]);
    }
  };
  lanes.count == 1 ? sum(std::integral_constant<int64_t, 1>()) : sum(lanes.count);
}

template <class T, class Total>
void add_running_sums(Compiler& compiler, const Node& node, int64_t axis) {
  const AttributeReader attributes(node.attributes);
  const Ints order = compiler.view(node.inputs[0]).order();
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  const Lanes lanes = Lanes::along(x, axis);
  const bool is_exclusive = attributes.flag("exclusive"), is_reversed = attributes.flag("reverse");
  compiler.add_step("reduction", {x, y}, [=, sum = vector::widest<sum_along<T, Total>, RunningSums<T>>()] {
    lanes.for_each(2, [&](int64_t row, int64_t column, int64_t count) {
      const int64_t start = lanes.start(row, column) + (is_reversed ? (lanes.length - 1) * lanes.inner : 0);
      sum({x.data<T>() + start, y.data<T>() + start, lanes.length, is_reversed ? -lanes.inner : lanes.inner, count,
           is_exclusive});
    });
  });
}

bool running_sums(Compiler& compiler, const Node& node) {
  static const std::map<DType, void (*)(Compiler&, const Node&, int64_t)> by_type = {
      {DType::float32, add_running_sums<float, double>},
      {DType::int32, add_running_sums<int32_t, uint64_t>},
      {DType::int64, add_running_sums<int64_t, uint64_t>},
  };
  const Value& x = node.inputs[0];
  if (node.inputs[1].known() == nullptr || !by_type.contains(x.dtype())) return false;
  by_type.at(x.dtype())(compiler, node, normalize_axis(node.inputs[1].known()->integer(), x.rank()));
  return true;
}

}  // namespace

Kernels reduction() {
  return {
      {"GlobalAveragePool", reduce<sum, true>},
      {"GlobalMaxPool", reduce<maximum>},
      {"ReduceMax", reduce<maximum>},
      {"ReduceMean", reduce<sum, true>},
      {"ReduceMin", reduce<minimum>},
      {"ReduceSum", reduce<sum>},
      {"ReduceProd", reduce<vector::Reduction::product>},
      {"CumSum", running_sums, true},
  };
}

}  // namespace nncv::cpu
