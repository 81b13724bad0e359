// Ops that combine tensors element by element.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

using Function = std::function<Value(Lowering&, const Value&, const Value&)>;

DType promoted(DType a, DType b) {
  const auto order = [](DType dtype) { return std::tuple(is_float(dtype), dtype != DType::boolean, bits_of(dtype)); };
  return order(a) < order(b) ? b : a;
}

// The operand of lower rank is placed at `axis` of the other. Its trailing 1s may hang over the end.
Value placed(Lowering& op, const Value& x, const Value& other) {
  const int64_t axis = op.integer("axis", -1);
  if (axis == -1 || x.rank() >= other.rank()) return x;
  Shape shape = x.shape();
  while (!shape.empty() && shape.back() == 1 && axis + std::ssize(shape) > other.rank()) shape.pop_back();
  return op.aligned(op.reshape(x, shape), axis, other.rank());
}

Definition binary(std::string name, Function function) {
  return {std::move(name), "X Y", [function = std::move(function)](Lowering& op) {
            const Value x = op.input("X"), y = op.input("Y");
            const DType dtype = promoted(x.dtype(), y.dtype());
            set_result(op, function(op, op.cast(placed(op, x, y), dtype), op.cast(placed(op, y, x), dtype)));
          }};
}

// Paddle computes with booleans as with 0 and 1.
Function core(const char* name) {
  return [name](Lowering& op, const Value& x, const Value& y) {
    if (x.dtype() != DType::boolean) return op.emit(name, {x, y});
    return op.cast(op.emit(name, {op.cast(x, DType::int32), op.cast(y, DType::int32)}), DType::boolean);
  };
}

Function logical(const char* name) {
  return [name](Lowering& op, const Value& x, const Value& y) {
    return op.emit(name, {op.cast(x, DType::boolean), op.cast(y, DType::boolean)});
  };
}

Function bitwise(const std::string& name) {
  return [name](Lowering& op, const Value& x, const Value& y) {
    return op.emit(x.dtype() == DType::boolean ? name : "Bitwise" + name, {x, y});
  };
}

Function ignoring_nan(const char* name) {
  return [name](Lowering& op, const Value& x, const Value& y) {
    Value extreme = op.emit(name, {x, y});
    if (!is_float(x.dtype())) return extreme;
    return op.where(op.emit("IsNaN", {x}), y, op.where(op.emit("IsNaN", {y}), x, extreme));
  };
}

// The result has the divisor's sign.
Value modulo(Lowering& op, const Value& x, const Value& y) {
  if (!is_float(x.dtype())) return op.emit("Mod", {x, y});
  const Value rest = op.emit("Mod", {x, y}, {{"fmod", 1}});
  return op.where(op.binary("Less", op.mul(rest, op.emit("Sign", {y})), 0.0), op.add(rest, y), rest);
}

Value floor_divide(Lowering& op, const Value& x, const Value& y) {
  const Value quotient = op.div(op.sub(x, modulo(op, x, y)), y);
  return is_float(x.dtype()) ? op.emit("Round", {quotient}) : quotient;
}

Value heaviside(Lowering& op, const Value& x, const Value& y) {
  return op.where(op.binary("Equal", x, 0.0), y, op.cast(op.binary("Greater", x, 0.0), x.dtype()));
}

Value not_equal(Lowering& op, const Value& x, const Value& y) { return op.emit("Not", {op.emit("Equal", {x, y})}); }

Value atan2(Lowering& op) { return angle_of(op, op.input("X1"), op.input("X2")); }

Value scale(Lowering& op) {
  const Value x = op.input("X");
  const Value factor = Argument{op, "scale", {"ScaleTensor"}}.scalar(x.dtype(), 1);
  const double bias = op.real("bias", 0);
  const auto scaled = [&](const Value& z) {
    return factor.known() != nullptr && factor.known()->real() == 1 ? z : op.mul(z, factor);
  };
  const auto biased = [&](const Value& z) { return bias == 0 ? z : op.add(z, bias); };
  return op.flag("bias_after_scale", true) ? biased(scaled(x)) : scaled(biased(x));
}

// An absent bound is stored as the greatest float, which an integer cannot hold.
Value clip(Lowering& op) {
  const Value x = op.input("X");
  const auto bound = [&](const Argument& given, double absent) {
    const Value wide = given.scalar(DType::float64, absent);
    if (wide.known() == nullptr) return given.scalar(x.dtype(), absent);
    const double real = wide.known()->real();
    const bool binds = real > lowest_of(x.dtype()) && real < highest_of(x.dtype());
    return binds || is_float(x.dtype()) ? scalar(x.dtype(), real) : Value();
  };
  return op.emit("Clip", {x, bound({op, "min", {"Min"}}, -HUGE_VAL), bound({op, "max", {"Max"}}, HUGE_VAL)});
}

Value power(Lowering& op) {
  const Value x = op.input("X");
  return op.emit("Pow", {x, Argument{op, "factor", {"FactorTensor"}}.scalar(x.dtype(), 1)});
}

Value sum(Lowering& op) {
  const Values terms = op.inputs("X");
  if (terms.empty()) fail(code::wrong_arity, "there is nothing to add");
  return std::ranges::fold_left(drop(terms, 1), terms[0], [&](const Value& a, const Value& b) { return op.add(a, b); });
}

Value lerp(Lowering& op) {
  const Value x = op.input("X");
  return op.add(x, op.mul(op.input("Weight"), op.sub(op.input("Y"), x)));
}

Value cast(Lowering& op) {
  op.ignore({"in_dtype"});
  return op.cast(op.input("X"), dtype_of(op, "out_dtype", DType::float32));
}

Value increment(Lowering& op) { return op.add(op.input("X"), op.real("step", op.real("value", 1))); }
Value where(Lowering& op) { return op.where(op.input("Condition"), op.input("X"), op.input("Y")); }

Value masked_fill(Lowering& op) {
  return op.where(op.input("Mask"), op.cast(op.input("Value"), op.input("X").dtype()), op.input("X"));
}

// For ops that hand a tensor on, under another name or to another device.
Value unchanged(Lowering& op) {
  op.ignore({"col", "name", "dtype", "dst_place_type"});
  return op.input("X");
}

Value dropout(Lowering& op) {
  op.ignore({"fix_seed", "seed"});
  const double share = Argument{op, "dropout_prob"}.real(0.5);
  if (share != 0 && !op.flag("is_test", true)) fail(code::unsupported, "training mode is not supported");
  const bool scales = op.text("dropout_implementation", "downgrade_in_infer") != "upscale_in_train";
  return scales ? op.mul(op.input("X"), 1 - share) : op.input("X");
}

}  // namespace

Definitions arithmetic() {
  return {
      binary("bitwise_and", bitwise("And")),
      binary("bitwise_or", bitwise("Or")),
      binary("bitwise_xor", bitwise("Xor")),
      binary("elementwise_add", core("Add")),
      binary("elementwise_div", core("Div")),
      binary("elementwise_floordiv", floor_divide),
      binary("elementwise_fmax", ignoring_nan("Max")),
      binary("elementwise_fmin", ignoring_nan("Min")),
      binary("elementwise_heaviside", heaviside),
      binary("elementwise_max", core("Max")),
      binary("elementwise_min", core("Min")),
      binary("elementwise_mod", modulo),
      binary("elementwise_mul", core("Mul")),
      binary("elementwise_pow", core("Pow")),
      binary("elementwise_sub", core("Sub")),
      binary("equal", core("Equal")),
      binary("greater_equal", core("GreaterOrEqual")),
      binary("greater_than", core("Greater")),
      binary("less_equal", core("LessOrEqual")),
      binary("less_than", core("Less")),
      binary("logical_and", logical("And")),
      binary("logical_or", logical("Or")),
      binary("logical_xor", logical("Xor")),
      binary("not_equal", not_equal),
      {"assign", "X", [](Lowering& op) { op.set_output("Out", unchanged(op)); }},
      {"assign_out", "X Output", result<unchanged>},
      {"atan2", "X1 X2", result<atan2>},
      {"cast", "X", result<cast>},
      {"clip", "X Min Max", result<clip>},
      {"dropout", "X Seed dropout_prob", result<dropout>},
      {"fetch", "X", result<unchanged>},
      {"increment", "X", result<increment>},
      {"lerp", "X Y Weight", result<lerp>},
      {"masked_fill", "X Mask Value", result<masked_fill>},
      {"pow", "X FactorTensor", result<power>},
      {"rnn_memory_helper", "X", result<unchanged>},
      {"scale", "X ScaleTensor", result<scale>},
      {"sum", "X", result<sum>},
      {"where", "Condition X Y", result<where>},
  };
}

}  // namespace nncv::paddle
