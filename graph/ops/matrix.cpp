// Matrix products.
#include "graph/ops/matrix.h"

#include <ranges>

#include "graph/ops/einsum.h"
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void matmul(Inference& in) { in.set_shape(0, matmul_shape(in, in.shape(0), in.shape(1))); }

void gemm(Inference& in) {
  in.set_shape(0, unknown_shape(2));
  const auto operand = [&](int64_t k, std::string_view transposed) {
    return in.flag(transposed) ? picked(in.shape(k, 2), {1, 0}) : in.shape(k, 2);
  };
  const Shape shape = matmul_shape(in, operand(0, "transA"), operand(1, "transB"));
  in.expect_broadcasts_to(2, shape, "the bias");
  in.set_shape(0, shape);
}

// An axis of 1 broadcasts against those of other inputs that have its label.
void einsum(Inference& in) {
  const Ints ranks = mapped(iota(0, in.input_count()), [&](int64_t k) { return in.rank(k); });
  const Equation equation = parse_equation(in.text("equation"), ranks);
  std::map<int64_t, Dim> sizes;
  for (int64_t k = 0; k < in.input_count(); ++k) {
    std::map<int64_t, Dim> own;
    for (const auto& [label, size] : std::views::zip(equation.inputs[k], in.shape(k)))
      in.expect_equal(own.try_emplace(label, size).first->second, size, "a diagonal runs over axes of {} and {}");
    for (const auto& [label, size] : own)
      sizes[label] = in.broadcast({sizes.contains(label) ? sizes[label] : 1}, {size})[0];
  }
  in.set_shape(0, mapped(equation.output, [&](int64_t label) { return sizes[label]; }));
}

void determinant(Inference& in) {
  in.expect_at_least(in.rank(0), 2, "the input has rank {}, but needs at least {}");
  const Shape matrix = last(in.shape(0), 2);
  in.expect_equal(matrix[0], matrix[1], "a matrix of {} by {} is not square");
  in.set_shape(0, first(in.shape(0), in.rank(0) - 2));
}

Ints row_axis(const Node& node) {
  return AttributeReader(node.attributes).flag("transA", false) ? Ints{0} : mixes::last_axis(node);
}

Equation equation_of(const Node& node) {
  return parse_equation(AttributeReader(node.attributes).text("equation"), mapped(node.inputs, &Value::rank));
}

Ints summed_axes(const Node& node) {
  Ints axes = mixes::all_axes(node);
  if (!std::ranges::all_of(node.inputs, &Value::has_shape)) return axes;
  const Equation equation = equation_of(node);
  std::erase_if(axes, [&](int64_t axis) { return std::ranges::contains(equation.output, equation.inputs[0][axis]); });
  return axes;
}

// The operands are multiplied in turn, and a label is summed as soon as no later one has it.
Dim einsum_multiply_adds(const Node& node) {
  const Equation equation = equation_of(node);
  std::map<int64_t, Dim> sizes;
  Dim count = 0;
  for (int64_t k = 0; k < std::ssize(node.inputs); ++k) {
    for (int64_t axis = 0; axis < node.inputs[k].rank(); ++axis)
      if (node.inputs[k].dim(axis) != 1) sizes.insert_or_assign(equation.inputs[k][axis], node.inputs[k].dim(axis));
    if (k == 0) continue;
    count = count + product(mapped(sizes, [](const auto& label) { return label.second; }));
    const Ints needed = std::ranges::fold_left(drop(equation.inputs, k + 1), equation.output, concat<int64_t>);
    std::erase_if(sizes, [&](const auto& label) { return !std::ranges::contains(needed, label.first); });
  }
  return count;
}

}  // namespace

Shape matmul_shape(Inference& in, const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) fail(code::shape_mismatch, "{} and {} cannot be multiplied: one is a scalar", a, b);
  if (const Dim rows = last(b, 2).front(); a.back() != rows)
    in.expect_equal(a.back(), rows, fmt::format("{} gives {{}} features, but {} expects {{}}", a, b));
  Shape shape = in.broadcast(first(a, std::ssize(a) - 2), first(b, std::ssize(b) - 2));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Dim product_multiply_adds(const Node& node) {
  return product(node.outputs[0].shape()) * node.inputs[0].dim(row_axis(node)[0]);
}

Ops matrix() {
  return {
      {"MatMul", "number number -> number", matmul, {}, Trait::weighs, row_axis, product_multiply_adds},
      {"Gemm",
       "number number number? -> number",
       gemm,
       {{"alpha", 1.0}, {"beta", 1.0}, {"transA", 0}, {"transB", 0}},
       Trait::weighs,
       row_axis,
       product_multiply_adds},
      {"Einsum", "number+ -> number", einsum, {{"equation"}}, Trait::weighs, summed_axes, einsum_multiply_adds},
      {"Det", "float -> float", determinant, {}, Trait::none, mixes::last_two_axes},
  };
}

}  // namespace nncv::ops
