// Matrix products, by cuBLAS. It stores matrices column by column, and so takes each of ours for its transpose. So it
// is asked for the transpose of the result: the second factor times the first.
#include <numeric>

#include "graph/build/emitter.h"
#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

/// Describes a view of [batch, rows, columns], if its rows or its columns lie together.
std::optional<Matrix> matrix_of(const View& view) {
  for (const bool is_transposed : {false, true}) {
    const View stored = is_transposed ? view.transposed({0, 2, 1}) : view;
    const int64_t length = stored.extents[2], lines = stored.extents[1];
    const int64_t line_stride = lines == 1 ? length : stored.strides[1];
    const int64_t batch_stride = stored.extents[0] == 1 ? 0 : stored.strides[0];
    if ((length > 1 && stored.strides[2] != 1) || line_stride < length || batch_stride < 0) continue;
    const int64_t common = std::gcd(view.start, std::gcd(line_stride, batch_stride)) * size_of(view.dtype);
    return Matrix{length, lines, line_stride, batch_stride, std::gcd(common, library_alignment), is_transposed};
  }
  return std::nullopt;
}

/// A factor with three axes that `matrix_of` can describe. It is copied only if strides cannot do it.
View as_batch(Compiler& compiler, const View& factor, const Ints& extents) {
  if (const auto view = factor.reshaped(extents); view && matrix_of(*view)) return *view;
  Ints order = row_major(factor.rank());
  const bool keeps_rows = last(factor.extents, 2) == last(extents, 2);
  if (keeps_rows && last(factor.strides, 2)[0] == 1) std::swap(order.back(), order[factor.rank() - 2]);
  return *copied(compiler, factor, order, factor.dtype).reshaped(extents);
}

/// All have two axes or more. Where one matrix serves the whole batch, the batch only makes the other one taller.
LibraryCall product_call(Compiler& compiler, const View& a, const View& b, const View& y, bool allows_tf32) {
  const Ints leading = first(y.extents, y.rank() - 2);
  const int64_t depth = a.extents.back(), columns = y.extents.back();
  const bool is_shared = b.count() == depth * columns;
  const int64_t batch = is_shared ? 1 : product(leading), rows = y.count() / columns / batch;
  const auto spread = [&](const View& factor) { return factor.broadcast(concat(leading, last(factor.extents, 2))); };
  const View left = as_batch(compiler, spread(a), {batch, rows, depth});
  const View right = as_batch(compiler, is_shared ? b : spread(b), {batch, depth, columns});

  const Product work = product_of(left, right, *y.reshaped({batch, rows, columns}));
  LibraryCall call{{{{work, y.dtype, allows_tf32}, left}}, right, y};
  call.bias_axis = y.rank() - 1;
  call.takes_bias = batch == 1;
  return call;
}

View factor(Compiler& compiler, const Node& node, int64_t k) {
  const Value& value = node.inputs[k];
  const DType dtype = compiler.library_type(node.outputs[0]);
  // Tensor cores want the terms of each sum together.
  const bool is_turned =
      k == 1 && node.op == "MatMul" && value.rank() == 2 && compiler.precision_of(node.outputs[0]) != Precision::fp32;
  if (value.is_weight()) return compiler.packed(value, is_turned ? Ints{1, 0} : row_major(value.rank()), dtype);
  const View view = compiler.view(value);
  return view.dtype == dtype ? view : compiler.packed(value, view.order(), dtype);
}

/// `extents` are the result's, with the axes of 1 that a vector among the factors leaves out.
void add_product(Compiler& compiler, const Node& node, const View& a, const View& b, const Ints& extents,
                 const Tail& tail) {
  const View y = compiler.program().allocate(a.dtype, tail.result.extents(), row_major(tail.result.rank()));
  LibraryCall call =
      product_call(compiler, a, b, *y.reshaped(extents), compiler.precision_of(node.outputs[0]) != Precision::fp32);
  if (y.extents != extents) call.bias_axis.reset();
  call_library(compiler, call, tail.links, y);
  tail.settle(compiler, y);
}

void matmul(Compiler& compiler, const Node& node) {
  View a = factor(compiler, node, 0), b = factor(compiler, node, 1);
  Ints extents = node.outputs[0].extents();
  if (b.rank() == 1) {
    b = *b.reshaped({b.count(), 1});
    extents.push_back(1);
  }
  if (a.rank() == 1) {
    a = *a.reshaped({1, a.count()});
    extents = inserted(extents, std::ssize(extents) - 1, 1);
  }
  add_product(compiler, node, a, b, extents, Tail::of(compiler, node.outputs[0]));
}

void gemm(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const double alpha = attributes.real("alpha"), beta = attributes.real("beta");
  Links own;
  if (alpha != 1) own.push_back({.function = Function::multiply, .constant = static_cast<float>(alpha)});
  if (Value bias = node.input(2); bias && beta != 0) {
    if (beta != 1)
      bias = constant(Tensor::of(DType::float32, bias.extents(),
                                 mapped(bias.known()->reals(), [&](double item) { return beta * item; })));
    own.emplace_back(Function::add, bias);
  }
  const auto operand = [&](int64_t k, std::string_view transposes) {
    return factor(compiler, node, k).transposed(attributes.flag(transposes) ? Ints{1, 0} : Ints{0, 1});
  };
  const View a = operand(0, "transA"), b = operand(1, "transB");
  add_product(compiler, node, a, b, node.outputs[0].extents(), Tail::of(compiler, node.outputs[0], own));
}

bool is_plain_gemm(const Node& node) {
  const double beta = AttributeReader(node.attributes).real("beta");
  return gives_floats(node) && (!node.input(2) || node.inputs[2].is_weight() || beta == 0 || beta == 1);
}

}  // namespace

void multiply(Compiler& compiler, const View& a, const View& b, const View& y) {
  call_library(compiler, product_call(compiler, a, b, y, compiler.card().precision != Precision::fp32), {}, y);
}

Product product_of(const View& a, const View& b, const View& y) {
  return {y.extents[0], *matrix_of(b), *matrix_of(a), *matrix_of(y)};
}

OpRules matrix() {
  return {
      {"Gemm", gemm, is_plain_gemm},
      {"MatMul", matmul, gives_floats},
  };
}

}  // namespace nncv::cuda
