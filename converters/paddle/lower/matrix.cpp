#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value transposed_if(Lowering& op, std::string_view flag, const Value& x) {
  return op.flag(flag, false) && x.rank() > 1 ? op.move_axis(x, -1, -2) : x;
}

Value matmul(Lowering& op) {
  return op.matmul(transposed_if(op, "trans_x", op.input("X")), transposed_if(op, "trans_y", op.input("Y")));
}

Value scaled_matmul(Lowering& op) {
  if (op.integer("head_number", 1) != 1) fail(code::unsupported, "several heads are not supported");
  const Value y =
      op.matmul(transposed_if(op, "transpose_X", op.input("X")), transposed_if(op, "transpose_Y", op.input("Y")));
  return op.real("alpha", 1) == 1 ? y : op.mul(y, op.real("alpha"));
}

// Each operand is folded into a matrix at an axis of its own.
Value folded_matmul(Lowering& op) {
  const Value x = op.input("X"), y = op.input("Y");
  const int64_t x_axis = op.integer("x_num_col_dims", 1), y_axis = op.integer("y_num_col_dims", 1);
  return op.reshape(op.matmul(op.flatten(x, x_axis), op.flatten(y, y_axis)),
                    concat(first(x.shape(), x_axis), drop(y.shape(), y_axis)));
}

Value addmm(Lowering& op) {
  return op.emit("Gemm", {op.input("X"), op.input("Y"), op.input("Input")},
                 {{"alpha", op.real("Alpha", 1)}, {"beta", op.real("Beta", 1)}});
}

Value batched_addmm(Lowering& op) {
  return op.add(op.mul(op.matmul(op.input("X"), op.input("Y")), op.real("alpha", 1)),
                op.mul(op.input("Input"), op.real("beta", 1)));
}

// Each output has a matrix between the two inputs.
Value bilinear_form(Lowering& op) {
  const Value terms = op.mul(op.matmul(op.input("X"), input_of_rank(op, "Weight", 3)), op.input("Y"));
  const Value y = op.transpose(op.reduce("ReduceSum", terms, {2}, false), {1, 0}), bias = op.optional_input("Bias");
  return bias ? op.add(y, bias) : y;
}

// Before Paddle had scalars, the summed axis stayed.
Value dot(Lowering& op) {
  const Value products = op.mul(op.input("X"), op.input("Y"));
  const Values declared = op.declared("Out");
  const bool keeps_axis = !declared.empty() && declared[0].has_shape() && declared[0].rank() == products.rank();
  return op.reduce("ReduceSum", products, {-1}, keeps_axis);
}

Value cross(Lowering& op) {
  constexpr int64_t first_of_three = 9;
  const Value x = op.input("X"), y = op.input("Y");
  int64_t axis = op.integer("dim", first_of_three);
  if (axis == first_of_three) axis = std::ranges::find(x.shape(), 3) - x.shape().begin();
  const auto term = [&](const Ints& of_x, const Ints& of_y) {
    return op.mul(op.gather(x, constant(of_x), axis), op.gather(y, constant(of_y), axis));
  };
  return op.sub(term({1, 2, 0}, {2, 0, 1}), term({2, 0, 1}, {1, 2, 0}));
}

Value einsum(Lowering& op) { return op.emit("Einsum", op.inputs("Operands"), {op.at("equation")}); }

// One step of Gauss-Jordan elimination on a batch of matrices, with the greatest pivot that is left.
Value eliminate(Emitter& op, const Value& rows, const Value& step) {
  const Value index = op.unsqueeze(op.range(rows.dim(1)), {1});
  const auto column_of = [&](const Value& matrices) { return op.gather(matrices, op.unsqueeze(step, {0}), 2); };
  const Value candidates = op.where(op.binary("Less", index, step), -1.0, op.emit("Abs", {column_of(rows)}));
  const Value pivot = op.emit("ArgMax", {candidates}, {{"axis", 1}});
  const Value is_step = op.binary("Equal", index, step);
  const Value order = op.where(is_step, pivot, op.where(op.binary("Equal", index, pivot), step, index));
  const Value swapped = op.gather_elements(rows, op.expand(order, rows.shape()), 1);
  const Value row = op.gather(swapped, op.unsqueeze(step, {0}), 1), unit = op.div(row, column_of(row));
  return op.where(is_step, unit, op.sub(swapped, op.mul(column_of(swapped), unit)));
}

Value inverse(Lowering& op) {
  const Value x = op.input("Input");
  const Dim& size = x.dim(-1);
  const Value matrices = op.reshape(x, {product(first(x.shape(), x.rank() - 2)), size, size});
  const Value identity = op.expand(op.emit("EyeLike", {op.full({size, size}, x.dtype(), 0)}), matrices.shape());
  const Value joined = op.concat({matrices, identity}, 2);
  const Body body = op.body("body", [&](Emitter& inner, const Values& state) {
    return Values{state[1], inner.reshape(eliminate(inner, state[2], state[0]), joined.shape())};
  });
  const Value solved = op.emit_many(1, "Loop", {op.number(size), scalar(DType::boolean, 1), joined}, {}, {body})[0];
  return op.reshape(op.slice(solved, 2, size, 2 * size), x.shape());
}

}  // namespace

Definitions matrix() {
  return {
      {"addmm", "Input X Y", result<addmm>},
      {"baddbmm", "Input X Y", result<batched_addmm>},
      {"bilinear_tensor_product", "X Y Weight Bias", result<bilinear_form>},
      {"bmm", "X Y", result<matmul>},
      {"cross", "X Y", result<cross>},
      {"dot", "X Y", result<dot>},
      {"einsum", "Operands", result<einsum>},
      {"inverse", "Input -> Output", result<inverse>},
      {"matmul", "X Y", result<scaled_matmul>},
      {"matmul_v2", "X Y", result<matmul>},
      {"mul", "X Y", result<folded_matmul>},
      {"mv", "X Vec", [](Lowering& op) { set_result(op, op.matmul(op.input("X"), op.input("Vec"))); }},
  };
}

}  // namespace nncv::paddle
