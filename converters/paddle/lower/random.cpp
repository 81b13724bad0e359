// Ops that draw random numbers. The distributions are Paddle's, but the numbers are not.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value uniform_like(Emitter& op, const Value& x) { return op.emit("RandomUniformLike", {x}); }

void expect_no_seed(const Lowering& op) {
  if (op.integer("seed", 0) != 0)
    fail(code::unsupported, "the numbers that Paddle draws from a seed cannot be matched");
}

// A tensor of the shape that is to be drawn.
Value blank(Lowering& op, DType dtype) {
  expect_no_seed(op);
  const Value sizes = Argument{op, "shape", {"ShapeTensor", "ShapeTensorList"}}.list();
  return op.emit("ConstantOfShape", {sizes}, {{"value", Tensor::scalar(dtype, 0).reshaped({1})}});
}

Value draw_uniform(Lowering& op) {
  op.ignore({"diag_step", "diag_val"});
  if (op.integer("diag_num", 0) != 0) fail(code::unsupported, "a fixed diagonal is not supported");
  const Value zeros = blank(op, dtype_of(op, "dtype", DType::float32));
  const Value low = Argument{op, "min"}.scalar(zeros.dtype(), -1), high = Argument{op, "max"}.scalar(zeros.dtype(), 1);
  return op.add(op.mul(uniform_like(op, zeros), op.sub(high, low)), low);
}

Value draw_normal(Lowering& op) {
  return op.emit("RandomNormalLike", {blank(op, dtype_of(op, "dtype", DType::float32))},
                 {{"mean", op.real("mean", 0)}, {"scale", op.real("std", 1)}});
}

// A draw may be rounded up to 1.
Value draw_integers(Lowering& op) {
  const double low = op.real("low", 0), count = op.real("high") - low;
  const Value steps = op.emit("Floor", {op.mul(uniform_like(op, blank(op, DType::float64)), count)});
  return op.cast(op.add(op.binary("Min", steps, count - 1), low), dtype_of(op, "dtype", DType::int64));
}

Value draw_permutation(Lowering& op) {
  expect_no_seed(op);
  const Value keys = uniform_like(op, op.full({op.integer("n")}, DType::float64, 0));
  return op.cast(sorted(op, keys)[1], dtype_of(op, "dtype", DType::int64));
}

Value toss_coins(Lowering& op) {
  const Value chances = op.input("X");
  return op.cast(op.binary("Less", uniform_like(op, chances), chances), chances.dtype());
}

// Each class waits for a time that is exponential at its weight's rate. The first to come is a sample, and those that
// follow are samples without replacement.
Value first_to_come(Emitter& op, const Value& weights, const Value& count) {
  const Value speeds = op.div(weights, op.emit("Abs", {op.emit("Log", {uniform_like(op, weights)})}));
  return op.emit_many(2, "TopK", {op.where(op.binary("Greater", weights, 0.0), speeds, -1.0), count})[1];
}

Value draw_classes(Lowering& op) {
  const Value weights = op.input("X"), one = constant(Ints{1});
  const Value count = op.flattened(Argument{op, "num_samples"}.scalar(DType::int64, 1));
  if (!op.flag("replacement", false)) return first_to_come(op, weights, count);
  const Value repeated = op.emit("Expand", {op.unsqueeze(weights, {-2}), op.concat({count, one}, 0)});
  return op.squeeze(first_to_come(op, repeated, one), {-1});
}

}  // namespace

Definitions random_numbers() {
  return {
      {"bernoulli", "X", result<toss_coins>},
      {"gaussian_random", "shape ShapeTensor ShapeTensorList", result<draw_normal>},
      {"multinomial", "X num_samples", result<draw_classes>},
      {"randint", "shape ShapeTensor ShapeTensorList", result<draw_integers>},
      {"randperm", "", result<draw_permutation>},
      {"uniform_random", "shape min max ShapeTensor ShapeTensorList", result<draw_uniform>},
  };
}

}  // namespace nncv::paddle
