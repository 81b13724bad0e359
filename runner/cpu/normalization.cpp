#include "runner/cpu/epilogue.h"
#include "runner/cpu/reduction.h"
#include "runner/cpu/threads.h"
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

bool is_square(const Node& node) {
  if (node.op == "Mul") return node.inputs[0] == node.inputs[1];
  const Tensor* exponent = node.op == "Pow" ? node.inputs[1].known() : nullptr;
  return exponent != nullptr && exponent->count() == 1 && exponent->real() == 2;
}

bool is_mean_over(const Node* node, const Ints& axes) {
  return node != nullptr && reduced_axes(*node) == axes && AttributeReader(node->attributes).flag("keepdims");
}

/// The nodes of (x - mean) / sqrt(mean((x - mean)^2) + epsilon) after the first mean, or none.
std::vector<const Node*> standardization_after(const Compiler& compiler, const Node& mean, const Ints& axes) {
  const auto next = [&](const Node* node, std::string_view op) {
    return node != nullptr ? compiler.only_reader(node->outputs[0], op) : nullptr;
  };
  const Node* centring = next(&mean, "Sub");
  if (!is_mean_over(&mean, axes) || centring == nullptr || centring->inputs[0] != mean.inputs[0]) return {};
  const auto readers = compiler.readers(centring->outputs[0]);
  const Node* square = !readers.empty() && readers[0] != nullptr && is_square(*readers[0]) ? readers[0] : nullptr;
  const Node *variance = next(square, "ReduceMean"), *shift = next(variance, "Add"), *root = next(shift, "Sqrt"),
             *quotient = next(root, "Div");
  if (quotient == nullptr || quotient->inputs[0] != centring->outputs[0] || !is_mean_over(variance, axes)) return {};
  if (!std::ranges::all_of(readers, [&](const Node* reader) { return reader == square || reader == quotient; }))
    return {};
  const Tensor* epsilon = other_input(*shift, variance->outputs[0]).known();
  if (epsilon == nullptr || epsilon->count() != 1 || quotient->outputs[0].type() != mean.inputs[0].type()) return {};
  return {centring, square, variance, shift, root, quotient};
}

// Over other axes than the innermost, the ops run one by one, which is quicker than turning the tensor round.
bool standardize(Compiler& compiler, const Node& mean) {
  const Ints axes = reduced_axes(mean).value_or(Ints{});
  const View x = compiler.view(mean.inputs[0]);
  Ints order = x.order();
  std::ranges::stable_partition(order, [&](int64_t axis) { return !std::ranges::contains(axes, axis); });
  if (axes.empty() || !x.is_dense(order)) return false;
  const std::vector<const Node*> nodes = standardization_after(compiler, mean, axes);
  if (nodes.empty()) return false;

  for (const Node* node : nodes) compiler.absorb(*node);
  const auto epsilon = static_cast<float>(other_input(*nodes[3], nodes[2]->outputs[0]).known()->real());
  add_rows(compiler, "layer norm", mean.inputs[0], nodes.back()->outputs[0], {order, 0, std::ssize(axes)},
           [epsilon](const float* from, int64_t length, float* y) { vector::standardize(from, length, epsilon, y); });
  return true;
}

}  // namespace

Kernels normalization() {
  return {
      {"LogSoftmax", softmax},
      {"ReduceMean", standardize},
      {"Softmax", softmax},
  };
}

}  // namespace nncv::cpu
