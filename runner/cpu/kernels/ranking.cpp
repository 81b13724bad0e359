#include <cmath>

#include "runner/cpu/compiler.h"
#include "runner/cpu/kernels/lanes.h"
#include "runner/cpu/vector/search.h"

namespace nncv::cpu {
namespace {

bool has_floats_to_rank(const Node& node) {
  const Value& x = node.inputs[0];
  return x.dtype() == DType::float32 && x.extents()[AttributeReader(node.attributes).integer("axis")] <= INT32_MAX;
}

int64_t best_of_row(const float* x, int64_t length, bool seeks_largest) {
  int64_t best = 0;
  for (int64_t next = 0; next < length; next = vector::next_beyond(x, best + 1, length, x[best], seeks_largest)) {
    best = next;
    if (std::isnan(x[best])) break;
  }
  return best;
}

bool best_position(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  if (!has_floats_to_rank(node) || attributes.flag("select_last_index")) return false;
  const int64_t axis = attributes.integer("axis");
  const Ints order = compiler.view(node.inputs[0]).order();
  const View x = compiler.dense(node.inputs[0], order),
             y = compiler.program().allocate(DType::int64, replaced(x.extents, axis, 1), order);
  compiler.bind(node.outputs[0], y.reshaped(node.outputs[0].extents()).value());

  compiler.add_step("search", {x, y}, [x, y, lanes = Lanes::along(x, axis), seeks_largest = node.op == "ArgMax"] {
    lanes.for_each(1, [&](int64_t row, int64_t column, int64_t count) {
      const float* from = x.data() + lanes.start(row, column);
      int64_t* to = y.data<int64_t>() + (row * lanes.inner) + column;
      if (lanes.inner == 1)
        *to = best_of_row(from, lanes.length, seeks_largest);
      else
        vector::best_of_columns(from, lanes.length, lanes.inner, count, seeks_largest, to);
    });
  });
  return true;
}

/// A number that is smaller for an element that comes earlier in the result, with its position in the low half.
int64_t rank_key(float value, int64_t position, bool seeks_largest) {
  const auto bits = std::bit_cast<int32_t>(value);
  const int64_t height = std::isnan(value) ? INT32_MAX : (bits < 0 ? -(bits & INT32_MAX) : bits);
  return ((seeks_largest ? -height : height) << 32) + position;
}

/// Puts a key in the place of a heap's greatest.
void replace_top(std::span<int64_t> heap, int64_t key) {
  size_t hole = 0;
  for (size_t child = 1; child < heap.size(); child = (2 * hole) + 1) {
    child += child + 1 < heap.size() && heap[child + 1] > heap[child] ? 1 : 0;
    if (heap[child] < key) break;
    heap[std::exchange(hole, child)] = heap[child];
  }
  heap[hole] = key;
}

// Few elements beat the worst of those that are kept, so most are passed over a vector at a time.
void top_of_row(const float* x, int64_t length, bool seeks_largest, std::span<int64_t> kept) {
  for (int64_t k = 0; k < std::ssize(kept); ++k) kept[k] = rank_key(x[k], k, seeks_largest);
  std::ranges::make_heap(kept);
  for (int64_t k = std::ssize(kept);
       (k = vector::next_beyond(x, k, length, x[kept[0] & UINT32_MAX], seeks_largest)) < length; ++k)
    if (const int64_t key = rank_key(x[k], k, seeks_largest); key < kept[0]) replace_top(kept, key);
  std::ranges::sort(kept);
  for (int64_t& key : kept) key &= UINT32_MAX;
}

bool top_k(Compiler& compiler, const Node& node) {
  if (!has_floats_to_rank(node) || node.outputs.size() != 2) return false;
  const AttributeReader attributes(node.attributes);
  const int64_t axis = attributes.integer("axis");
  const Ints order = concat(erased(row_major(node.inputs[0].rank()), axis), {axis});
  const View x = compiler.dense(node.inputs[0], order), values = compiler.output(node.outputs[0], order),
             places = compiler.output(node.outputs[1], order);

  compiler.add_step(
      "search", {x, values, places}, [=, lanes = Lanes::along(x, axis), seeks_largest = attributes.flag("largest")] {
        const int64_t count = values.extents[axis];
        lanes.for_each(2, [&](int64_t row, int64_t, int64_t) {
          const float* from = x.data() + lanes.start(row, 0);
          const std::span kept(places.data<int64_t>() + (row * count), count);
          top_of_row(from, lanes.length, seeks_largest, kept);
          std::ranges::transform(kept, values.data() + (row * count), [&](int64_t place) { return from[place]; });
        });
      });
  return true;
}

}  // namespace

Kernels ranking() {
  return {
      {"ArgMax", best_position, true},
      {"ArgMin", best_position, true},
      {"TopK", top_k, true},
  };
}

}  // namespace nncv::cpu
