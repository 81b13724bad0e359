// Functions that combine the elements of several inputs, or those of one with a number.
#include <numbers>

#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

using Combine = std::function<Value(Call&, const Value&, const Value&)>;

Combine core(const char* name) {
  return [=](Call& op, const Value& a, const Value& b) { return op.emit(name, {a, b}); };
}

Combine logical(const char* name) {
  return [=](Call& op, const Value& a, const Value& b) {
    return op.emit(name, {op.cast(a, DType::boolean), op.cast(b, DType::boolean)});
  };
}

Value not_equal(Call& op, const Value& a, const Value& b) { return op.emit("Not", {op.emit("Equal", {a, b})}); }
Value distance(Call& op, const Value& a, const Value& b) { return op.emit("Abs", {op.sub(a, b)}); }

Value squared_error(Call& op, const Value& a, const Value& b) {
  const Value difference = op.sub(a, b);
  return op.mul(difference, difference);
}

Value huber_loss(Call& op, const Value& a, const Value& b) {
  const Value error = distance(op, a, b);
  const double delta = op.real("delta");
  return op.where(op.binary("Less", error, delta), op.mul(error, error),
                  op.mul(op.sub(op.mul(error, 2.0), delta), delta));
}

Value epsilon_insensitive_loss(Call& op, const Value& a, const Value& b) {
  return op.emit("Relu", {op.sub(distance(op, a, b), op.real("epsilon"))});
}

// A reciprocal shows the sign of a zero, which picks the side of the cut.
Value atan2(Call& op, const Value& y, const Value& x) {
  const auto is_negative = [&](const Value& v) { return op.binary("Less", op.add(v, op.div(1.0, v)), 0.0); };
  const Value at_origin = op.binary("And", op.binary("Equal", x, 0.0), op.binary("Equal", y, 0.0));
  const Value angle = op.emit("Atan", {op.where(at_origin, 0.0, op.div(y, x))});
  const Value half_turn = op.where(is_negative(y), -std::numbers::pi, std::numbers::pi);
  return op.where(is_negative(x), op.add(angle, half_turn), angle);
}

// Floats get C's fmod, whatever the flag says.
Value mod(Call& op) {
  const bool truncates = op.flag("fmod");
  if (!is_integer(op.stored_type(0))) return op.emit("Mod", {op.input(0), op.input(1)}, {{"fmod", 1}});
  if (truncates) return op.emit("Mod", {op.indices(0), op.indices(1)}, {{"fmod", 1}});
  return op.emit("Mod", {op.indices(0), op.indices(1)});
}

Value bit_shift(Call& op) {
  const DType dtype = op.stored_type(0);
  if (!is_integer(dtype)) fail(code::type_mismatch, "it shifts integers, but its input is {}", dtype);
  const Value shifted =
      op.emit("BitShift", {op.cast(op.indices(0), DType::uint64), op.cast(op.indices(1), DType::uint64)},
              {{"direction", op.one_of("direction", {"LEFT", "RIGHT"})}});
  return op.cast(shifted, dtype);
}

Value power(Call& op, const Value& x, const Value& exponent) {
  return op.real("val") == 0.5 ? op.emit("Sqrt", {x}) : op.emit("Pow", {x, exponent});
}

// The condition is aligned with the leading axes.
Value where(Call& op) {
  const Value condition = op.truth(0), x = op.input(1);
  return op.where(op.unsqueeze(condition, iota(condition.rank(), x.rank())), x, op.input(2));
}

// nnabla broadcasts only between equal ranks.
OpRule of_two(std::string function, Combine combine) {
  return rule(std::move(function), [combine = std::move(combine)](Call& op) {
    const Value a = op.input(0);
    return combine(op, a, op.input(1, a.rank()));
  });
}

OpRule with_scalar(std::string function, Combine combine) {
  return rule(std::move(function), [combine = std::move(combine)](Call& op) {
    return combine(op, op.input(0), scalar(DType::float32, op.real("val")));
  });
}

OpRule from_scalar(std::string function, const char* name) {
  return rule(std::move(function), [=](Call& op) { return op.binary(name, op.real("val"), op.input(0)); });
}

OpRule of_many(std::string function, const char* name) {
  return rule(std::move(function), [=](Call& op) {
    return std::ranges::fold_left(drop(op.inputs(), 1), op.input(0),
                                  [&](const Value& a, const Value& b) { return op.emit(name, {a, b}); });
  });
}

}  // namespace

Rules arithmetic() {
  Rules rules = {
      of_two("AbsoluteError", distance),
      of_two("ATan2", atan2),
      of_two("BcAdd2", core("Add")),
      of_two("Div2", core("Div")),
      of_two("EpsilonInsensitiveLoss", epsilon_insensitive_loss),
      of_two("HuberLoss", huber_loss),
      of_two("Pow2", core("Pow")),
      of_two("SquaredError", squared_error),
      of_two("Sub2", core("Sub")),
      with_scalar("PowScalar", power),
      from_scalar("RDivScalar", "Div"),
      from_scalar("RPowScalar", "Pow"),
      from_scalar("RSubScalar", "Sub"),
      of_many("AddN", "Add"),
      of_many("MulN", "Mul"),
      rule("BitShift", bit_shift),
      rule("LogicalNot", [](Call& op) { return op.emit("Not", {op.truth(0)}); }),
      rule("Mod2", mod),
      rule("Where", where),
  };
  const auto add_both_forms = [&](const std::string& stem, const char* suffix, const Combine& combine) {
    rules.push_back(of_two(stem + suffix, combine));
    rules.push_back(with_scalar(stem + "Scalar", combine));
  };
  add_both_forms("Add", "2", core("Add"));
  add_both_forms("Mul", "2", core("Mul"));
  add_both_forms("Maximum", "2", core("Max"));
  add_both_forms("Minimum", "2", core("Min"));
  add_both_forms("Equal", "", core("Equal"));
  add_both_forms("NotEqual", "", not_equal);
  add_both_forms("Greater", "", core("Greater"));
  add_both_forms("GreaterEqual", "", core("GreaterOrEqual"));
  add_both_forms("Less", "", core("Less"));
  add_both_forms("LessEqual", "", core("LessOrEqual"));
  add_both_forms("LogicalAnd", "", logical("And"));
  add_both_forms("LogicalOr", "", logical("Or"));
  add_both_forms("LogicalXor", "", logical("Xor"));
  return rules;
}

}  // namespace nncv::nnp
