#include "runner/cpu/onednn.h"

namespace nncv::cpu {
namespace {

struct Operand {
  Value value;
  bool transposed = false;
};

Ints with_last_two_swapped(Ints items) {
  std::swap(items[items.size() - 2], items.back());
  return items;
}

/// A bias with a value for each column, which may also come from the Add that follows.
struct Bias {
  Value value = {};
  const Node* addition = nullptr;
};

bool is_row(const Value& bias, const Value& y) {
  return bias.rank() > 0 && bias.rank() <= y.rank() && bias.dim(-1) == y.dim(-1) && product(bias.shape()) == y.dim(-1);
}

// The common case: all rows of a tensor times one stored matrix, which is laid out for the primitive once.
bool multiply_by_weight(Compiler& compiler, const Value& a, const Operand& b, const Bias& bias, const Value& y) {
  const int64_t depth = a.extents().back(), columns = y.extents().back(), rows = product(y.extents()) / columns;
  const Description stored = describe({depth, columns}, b.transposed ? Ints{1, depth} : Ints{columns, 1});
  const PostOps post_ops(compiler, bias.addition != nullptr ? bias.addition->outputs[0] : y, row_major(y.rank()),
                         {rows, columns});
  const dnnl::matmul::primitive_desc primitive(
      engine(), describe({rows, depth}, {depth, 1}), any_layout({depth, columns}),
      bias.value ? describe({1, columns}, {columns, 1}) : Description(), describe({rows, columns}, {columns, 1}),
      post_ops.attributes(), may_be_empty);
  if (!primitive) return false;

  Arguments arguments = {{DNNL_ARG_SRC, compiler.dense(a)},
                         {DNNL_ARG_WEIGHTS, laid_out(compiler, *b.value.known(), stored, primitive.weights_desc())}};
  if (bias.value) arguments.emplace(DNNL_ARG_BIAS, compiler.dense(bias.value));
  if (bias.addition != nullptr) compiler.absorb(*bias.addition);
  post_ops.add(compiler, primitive, arguments);
  return true;
}

bool multiply_batches(Compiler& compiler, const Node& node) {
  const Value& y = node.outputs[0];
  const auto operand = [&](const Value& value) {
    const Ints swapped = with_last_two_swapped(row_major(value.rank()));
    const View view = compiler.dense(value, compiler.view(value).is_dense(swapped) ? swapped : row_major(value.rank()));
    const int64_t missing = y.rank() - view.rank();
    return View{view.buffer, view.dtype, concat(Ints(missing, 1), view.extents),
                concat(Ints(missing, view.count()), view.strides), view.start};
  };
  const View a = operand(node.inputs[0]), b = operand(node.inputs[1]), result = compiler.output(y);
  add_primitive(compiler, dnnl::matmul::primitive_desc(engine(), describe(a), describe(b), describe(result)),
                {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, result}});
  return true;
}

bool matmul(Compiler& compiler, const Node& node) {
  const Value &a = node.inputs[0], &b = node.inputs[1], &y = node.outputs[0];
  if (!b.is_weight() || b.rank() != 2)
    return a.rank() > 1 && b.rank() > 1 && y.rank() <= DNNL_MAX_NDIMS && multiply_batches(compiler, node);
  Bias bias;
  if (const Node* next = compiler.only_reader(y); next != nullptr && next->op == "Add") {
    const Value& other = next->inputs[next->inputs[0] == y ? 1 : 0];
    if (other.is_weight() && is_row(other, y)) bias = {other, next};
  }
  return multiply_by_weight(compiler, a, {b}, bias, y);
}

bool gemm(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const Value bias = node.input(2), y = node.outputs[0];
  const bool is_plain = attributes.real("alpha") == 1 && !attributes.flag("transA") &&
                        (!bias || (attributes.real("beta") == 1 && is_row(bias, y)));
  return is_plain && node.inputs[1].is_weight() &&
         multiply_by_weight(compiler, node.inputs[0], {node.inputs[1], attributes.flag("transB")}, {bias}, y);
}

}  // namespace

Kernels matrix() {
  return {
      {"MatMul", matmul},
      {"Gemm", gemm},
  };
}

}  // namespace nncv::cpu
