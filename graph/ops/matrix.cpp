// Matrix products.
#include "graph/ops/matrix.h"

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

Ops matrix() {
  return {
      {"MatMul", "number number -> number", matmul},
      {"Gemm", "number number number? -> number", gemm, {{"alpha", 1.0}, {"beta", 1.0}, {"transA", 0}, {"transB", 0}}},
  };
}

}  // namespace nncv::ops
