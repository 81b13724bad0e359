// Products and factorizations of batches of matrices.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

Value batch_matmul(Call& op) {
  const auto operand = [&](int64_t k, std::string_view transposed) {
    const Value x = op.input(k, op.input(0).rank());
    return op.flag(transposed) ? op.move_axis(x, -1, -2) : x;
  };
  return op.matmul(operand(0, "transpose_a"), operand(1, "transpose_b"));
}

Value diagonal_mask(Call& op, const Dim& rows, const Dim& columns, int64_t offset = 0) {
  return op.binary("Equal", op.sub(op.range(columns), op.unsqueeze(op.range(rows), {1})), static_cast<double>(offset));
}

Value matrix_diag(Call& op) {
  const Value x = op.input(0);
  return op.where(diagonal_mask(op, x.dim(-1), x.dim(-1)), op.unsqueeze(x, {-1}), 0.0);
}

Value matrix_diag_part(Call& op) {
  const Value x = op.input(0);
  return op.reduce("ReduceSum", op.where(diagonal_mask(op, x.dim(-2), x.dim(-1)), x, 0.0), {-1}, false);
}

Value eye_like(Call& op) {
  const Value x = op.input(0, 2);
  return diagonal_mask(op, x.dim(0), x.dim(1), op.integer("k"));
}

Value trilu(Call& op) {
  return op.emit("Trilu", {op.input(0), op.number(op.integer("k"), DType::int64)}, {{"upper", op.flag("upper")}});
}

Value square_matrices(Call& op) {
  Value x = op.input(0, 3);
  if (equal(x.dim(1), x.dim(2)) == Truth::no) fail(code::shape_mismatch, "the matrices {} are not square", x.shape());
  return x;
}

/// The row or the column `k` of each matrix, which keeps its axis.
Value line(Emitter& op, const Value& matrices, int64_t axis, const Value& k) {
  return op.gather(matrices, op.reshape(k, {1}), axis);
}

/// A step gets the matrices, the number of a column, and the row numbers as a column. It gives the new matrices, and
/// perhaps one more value, which is stacked.
using Step = Values (*)(Emitter&, const Value& matrices, const Value& k, const Value& rows);

Values for_each_column(Call& op, const Value& matrices, int64_t output_count, Step step) {
  const Dim& count = matrices.dim(1);
  const Value rows = op.unsqueeze(op.range(count), {1});
  const Body body = op.body("body", [&](Emitter& inner, const Values& inputs) {
    return concat({inputs[1]}, step(inner, inputs[2], inputs[0], rows));
  });
  return op.emit_many(output_count, "Loop", {op.number(count, DType::int64), scalar(DType::boolean, 1), matrices}, {},
                      {body});
}

// Gauss-Jordan elimination, with the largest of the remaining rows as the pivot.
Values eliminate(Emitter& op, const Value& matrices, const Value& k, const Value& rows) {
  const Value sizes = op.where(op.binary("Less", rows, k), -1.0, op.emit("Abs", {line(op, matrices, 2, k)}));
  const Value is_pivot = op.binary("Equal", rows, op.emit("ArgMax", {sizes}, {{"axis", 1}}));
  const Value pivot = op.reduce("ReduceSum", op.where(is_pivot, matrices, 0.0), {1}, true);
  const Value unit = op.div(pivot, line(op, pivot, 2, k));
  const Value swapped = op.where(is_pivot, line(op, matrices, 1, k), matrices);
  return {op.where(op.binary("Equal", rows, k), unit, op.sub(swapped, op.mul(line(op, swapped, 2, k), unit)))};
}

Value batch_inv(Call& op) {
  const Value x = square_matrices(op);
  const Dim& size = x.dim(1);
  const Value identity = op.expand(op.cast(diagonal_mask(op, size, size), DType::float32), x.shape());
  return op.slice(for_each_column(op, op.concat({x, identity}, 2), 1, eliminate)[0], 2, size, size * 2);
}

// Takes one column of the factor out of the matrices.
Values factor_column(Emitter& op, const Value& matrices, const Value& k, const Value& rows) {
  const Value column = line(op, matrices, 2, k);
  const Value factor =
      op.where(op.binary("Less", rows, k), 0.0, op.div(column, op.emit("Sqrt", {line(op, column, 1, k)})));
  return {op.sub(matrices, op.mul(factor, op.move_axis(factor, 1, 2))), op.squeeze(factor, {2})};
}

Value batch_cholesky(Call& op) {
  const Value columns = for_each_column(op, square_matrices(op), 2, factor_column)[1];
  return op.move_axis(columns, 0, op.flag("upper") ? 1 : 2);
}

Value batch_det(Call& op) { return op.emit("Det", {square_matrices(op)}); }

}  // namespace

Rules matrices() {
  return {
      rule("BatchCholesky", batch_cholesky),
      rule("BatchDet", batch_det),
      rule("BatchInv", batch_inv),
      rule("BatchLogdet", [](Call& op) { return op.emit("Log", {op.emit("Abs", {batch_det(op)})}); }),
      rule("BatchMatmul", batch_matmul),
      rule("Einsum", [](Call& op) { return op.emit("Einsum", op.inputs(), {{"equation", op.text("equation")}}); }),
      rule("EyeLike", eye_like),
      rule("MatrixDiag", matrix_diag),
      rule("MatrixDiagPart", matrix_diag_part),
      rule("Trilu", trilu),
  };
}

}  // namespace nncv::nnp
