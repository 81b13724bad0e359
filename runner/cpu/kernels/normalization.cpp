#include "passes/fuse/patterns.h"
#include "runner/cpu/fusion/epilogue.h"
#include "runner/cpu/kernels/lanes.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/cpu/vector/product.h"
#include "runner/cpu/vector/rows.h"

namespace nncv::cpu {
namespace {

/// Adds a step that calls `work(x, length, y)` for each row of a value that is dense in the grid's order.
void add_rows(Compiler& compiler, std::string engine, const Value& input, const Value& result, const Grid& grid,
              auto work) {
  const View x = compiler.dense(input, grid.axes);
  Epilogue epilogue(compiler, result, grid, Epilogue::Ability::nothing);
  epilogue.allocate(compiler, grid.axes);
  const int64_t length = product(picked(x.extents, last(grid.axes, grid.column_axes))), rows = x.count() / length;
  compiler.add_step(std::move(engine), concat(epilogue.views(), {x}), [=] {
    constexpr int64_t block_floats = 2048, element_cost = 6;
    parallel_for(rows, element_cost * length, [&](int64_t begin, int64_t end) {
      for (int64_t count = 0; begin < end; begin += count) {
        count = std::min(units_in(block_floats, length), end - begin);
        const Target target = epilogue.target().at(begin, 0);
        const float* from = x.data() + (begin * length);
        for (int64_t row = 0; row < count; ++row) work(from + (row * length), length, target.sink.at(row, 0).y);
        target.finish(count, length);
      }
    });
  });
}

bool softmax(Compiler& compiler, const Node& node) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  Ints order = compiler.view(node.inputs[0]).order();
  std::ranges::stable_partition(order, [&](int64_t other) { return other != axis; });
  add_rows(compiler, "softmax", node.inputs[0], node.outputs[0], {order},
           [as_logarithm = node.op == "LogSoftmax"](const float* x, int64_t length, float* y) {
             vector::softmax(x, length, as_logarithm, y);
           });
  return true;
}

// Along a short outer axis, such as the classes of each pixel, the tensor need not be turned round.
bool softmax_across(Compiler& compiler, const Node& node) {
  constexpr int64_t longest = 256;
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  const Ints order = compiler.view(node.inputs[0]).order();
  const Layout layout = Layout::dense(node.inputs[0].extents(), order);
  if (layout.strides[axis] < vector::lane_count() || layout.extents[axis] > longest) return false;

  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  compiler.add_step("softmax", {x, y}, [x, y, lanes = Lanes::along(x, axis)] {
    lanes.for_each(6, [&](int64_t row, int64_t column, int64_t count) {
      const int64_t start = lanes.start(row, column);
      vector::softmax_columns(x.data() + start, lanes.length, lanes.inner, count, y.data() + start);
    });
  });
  return true;
}

/// The standardization that begins with this mean, if there is one.
std::optional<Standardization> standardization_from(const Compiler& compiler, const Node& mean) {
  const Node* centring = compiler.only_reader(mean.outputs[0], "Sub");
  const auto readers =
      centring != nullptr ? compiler.uses().readers(centring->outputs[0]) : std::span<const Node* const>();
  if (readers.empty() || readers.back() == nullptr) return std::nullopt;
  const auto found = Standardization::ending_in(*readers.back(), Matcher(compiler.uses()));
  return found && found->nodes.front() == &mean ? found : std::nullopt;
}

// Over other axes than the innermost, the ops run one by one, which is quicker than turning the tensor round.
bool standardize(Compiler& compiler, const Node& mean) {
  const auto found = standardization_from(compiler, mean);
  if (!found) return false;
  const View x = compiler.view(found->x);
  Ints order = x.order();
  std::ranges::stable_partition(order, [&](int64_t axis) { return !std::ranges::contains(found->axes, axis); });
  if (!x.is_dense(order)) return false;

  for (const Node* node : found->nodes) compiler.absorb(*node);
  add_rows(compiler, "layer norm", found->x, found->nodes.back()->outputs[0], {order, 0, std::ssize(found->axes)},
           [epsilon = static_cast<float>(found->epsilon)](const float* from, int64_t length, float* y) {
             vector::standardize(from, length, epsilon, y);
           });
  return true;
}

}  // namespace

Kernels normalization() {
  return {
      {"LogSoftmax", softmax},
      {"ReduceMean", standardize},
      {"Softmax", softmax_across},
      {"Softmax", softmax},
  };
}

}  // namespace nncv::cpu
