#include <numbers>

#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

Value hard_swish(Lowering& op) {
  return op.mul(op.input(0), op.emit("HardSigmoid", {op.input(0)}, {{"alpha", 1.0 / 6}, {"beta", 0.5}}));
}
Value hard_sigmoid(Lowering& op) {
  return op.clip(op.add(op.mul(op.input(0), op.real("alpha")), op.real("beta")), 0, 1);
}
Value mish(Lowering& op) { return op.mul(op.input(0), op.emit("Tanh", {op.emit("Softplus", {op.input(0)})})); }
Value swish(Lowering& op) { return op.mul(op.input(0), op.emit("Sigmoid", {op.mul(op.input(0), op.real("alpha"))})); }
Value celu(Lowering& op) { return op.mul(op.emit("Elu", {op.div(op.input(0), op.real("alpha"))}), op.real("alpha")); }
Value thresholded_relu(Lowering& op) {
  return op.where(op.binary("Greater", op.input(0), op.real("alpha")), op.input(0), 0.0);
}

Value sloped(Lowering& op, const Operand& slope) {
  const Value x = op.input(0);
  return op.where(op.binary("Less", x, 0.0), op.mul(x, slope), x);
}
Value leaky_relu(Lowering& op) { return sloped(op, op.real("alpha")); }
Value parametric_relu(Lowering& op) { return sloped(op, op.input(1)); }
Value softsign(Lowering& op) { return op.div(op.input(0), op.add(op.emit("Abs", {op.input(0)}), 1.0)); }
Value tangent(Lowering& op) {
  const Value sine = op.emit("Sin", op.inputs());
  return op.div(sine, op.emit("Cos", op.inputs()));
}
Value elu(Lowering& op) {
  const Value x = op.input(0);
  return op.where(op.binary("Less", x, 0.0), op.mul(op.sub(op.emit("Exp", {x}), 1.0), op.real("alpha")), x);
}
Value selu(Lowering& op) { return op.mul(elu(op), op.real("gamma")); }
Value softplus(Lowering& op) {
  const Value x = op.input(0), tail = op.emit("Exp", {op.emit("Neg", {op.emit("Abs", {x})})});
  return op.add(op.binary("Max", x, 0.0), op.emit("Log", {op.add(tail, 1.0)}));
}

Value gelu(Lowering& op) {
  const Value x = op.input(0);
  const Value gate =
      op.text("approximate") == "tanh"
          ? op.emit("Tanh",
                    {op.mul(op.add(x, op.mul(op.mul(op.mul(x, x), x), 0.044715)), std::sqrt(2 / std::numbers::pi))})
          : op.emit("Erf", {op.div(x, std::numbers::sqrt2)});
  return op.mul(op.mul(x, 0.5), op.add(gate, 1.0));
}

Value shrink(Lowering& op) {
  const Value x = op.input(0);
  const double limit = op.real("lambd"), bias = op.real("bias");
  return op.where(op.binary("Less", x, -limit), op.add(x, bias),
                  op.where(op.binary("Greater", x, limit), op.sub(x, bias), 0.0));
}

// Not(Less) would call NaN greater or equal.
Value or_equal(Lowering& op) {
  const char* strictly = op.node().op == "GreaterOrEqual" ? "Greater" : "Less";
  return op.binary("Or", op.emit(strictly, op.inputs()), op.emit("Equal", op.inputs()));
}

Value is_infinite(Lowering& op) {
  const Value x = op.input(0);
  const auto beyond = [&](const char* comparison, double sign, std::string_view wanted) {
    return op.binary(comparison, x, sign * (op.flag(wanted) ? highest_of(x.dtype()) : HUGE_VAL));
  };
  return op.binary("Or", beyond("Greater", 1, "detect_positive"), beyond("Less", -1, "detect_negative"));
}

// Every number is above the lowest one or below the highest, but NaN is neither.
Value is_number(Lowering& op, const Value& x) {
  return op.binary("Or", op.binary("Greater", x, -HUGE_VAL), op.binary("Less", x, HUGE_VAL));
}
Value is_nan(Lowering& op) { return op.emit("Not", {is_number(op, op.input(0))}); }

bool equal_floats(Lowering& op) {
  const Value a = op.input(0), b = op.input(1);
  if (!is_float(a.dtype())) return false;
  const Value differ = op.binary("Or", op.binary("Less", a, b), op.binary("Greater", a, b));
  op.set_output(0, op.binary("And", op.emit("Not", {differ}), op.binary("And", is_number(op, a), is_number(op, b))));
  return true;
}

// Halves go up first, and come down again where that made them odd.
Value round(Lowering& op) {
  const Value x = op.input(0), below = op.emit("Floor", {x}), rest = op.sub(x, below);
  const Value is_odd = op.binary("Greater", op.sub(below, op.mul(op.emit("Floor", {op.mul(below, 0.5)}), 2.0)), 0.5);
  const Value goes_up = op.binary("Or", op.binary("Greater", rest, 0.5),
                                  op.binary("And", is_odd, op.emit("Not", {op.binary("Less", rest, 0.5)})));
  return op.add(below, op.cast(goes_up, x.dtype()));
}

// Old opsets have these for floats only.
bool extremum_of_integers(Lowering& op) {
  if (is_float(op.input(0).dtype())) return false;
  const char* wins = op.node().op == "Max" ? "Greater" : "Less";
  op.set_output(0, std::ranges::fold_left(drop(op.inputs(), 1), op.input(0), [&](const Value& a, const Value& b) {
                  return op.where(op.binary(wins, a, b), a, b);
                }));
  return true;
}

Value relu(Lowering& op) { return op.binary("Max", op.input(0), 0.0); }

Value clip(Lowering& op) {
  const Value low = op.optional_input(1), high = op.optional_input(2);
  const Value raised = low ? op.binary("Max", op.input(0), low) : op.input(0);
  return high ? op.binary("Min", raised, high) : raised;
}

// Old opsets want one type for the base and the exponent.
bool power_of_like_types(Lowering& op) {
  const Value base = op.input(0), exponent = op.input(1);
  if (!is_float(base.dtype()) || base.dtype() == exponent.dtype()) return false;
  const DType wide =
      base.dtype() == DType::float64 || exponent.dtype() == DType::float64 ? DType::float64 : DType::float32;
  op.set_output(0, op.cast(op.binary("Pow", op.cast(base, wide), op.cast(exponent, wide)), base.dtype()));
  return true;
}

// Small integers wrap alike when they are computed as int32 and cast back.
bool in_wider_integers(Lowering& op) {
  const DType dtype = op.node().inputs.back().dtype();
  if ((!is_integer(dtype) && dtype != DType::boolean) || bits_of(dtype) >= 32) return false;
  Values inputs = op.inputs();
  for (size_t k = op.node().op == "Where" ? 1 : 0; k < inputs.size(); ++k) inputs[k] = op.cast(inputs[k], DType::int32);
  op.set_output(0, op.cast(op.emit(op.node().op, inputs), op.node().outputs[0].dtype()));
  return true;
}

// A double holds every int32.
bool compare_as_doubles(Lowering& op) {
  if (op.input(0).dtype() != DType::int32) return false;
  op.become(op.node().op, {op.cast(op.input(0), DType::float64), op.cast(op.input(1), DType::float64)});
  return true;
}

// Arithmetic on a mask would let a NaN through from the side that is not taken.
bool where_by_gathering(Lowering& op) {
  const Value& y = op.node().outputs[0];
  if (!y.type().is_fixed()) return false;
  const int64_t count = product(y.extents());
  const auto listed = [&](int64_t k) { return op.reshape(op.expand(op.input(k), y.shape()), {count}); };
  const Value shifts = op.mul(op.cast(op.input(0), DType::int64), static_cast<double>(count));
  const Value positions = op.add(constant(Tensor::list(iota(0, count)).reshaped(y.extents())), shifts);
  op.set_output(0, op.emit("Gather", {op.concat({listed(2), listed(1)}, 0), positions}));
  return true;
}

}  // namespace

Decompositions elementwise() {
  Decompositions rules = {
      {"Celu", always<celu>},
      {"Clip", always<clip>},
      {"Elu", always<elu>},
      {"Equal", equal_floats},
      {"Gelu", always<gelu>},
      {"GreaterOrEqual", always<or_equal>},
      {"HardSigmoid", always<hard_sigmoid>},
      {"HardSwish", always<hard_swish>},
      {"IsInf", always<is_infinite>},
      {"IsNaN", always<is_nan>},
      {"LeakyRelu", always<leaky_relu>},
      {"LessOrEqual", always<or_equal>},
      {"Max", extremum_of_integers},
      {"Min", extremum_of_integers},
      {"Mish", always<mish>},
      {"PRelu", always<parametric_relu>},
      {"Pow", power_of_like_types},
      {"Relu", always<relu>},
      {"Round", always<round>},
      {"Selu", always<selu>},
      {"Shrink", always<shrink>},
      {"Softplus", always<softplus>},
      {"Softsign", always<softsign>},
      {"Swish", always<swish>},
      {"Tan", always<tangent>},
      {"ThresholdedRelu", always<thresholded_relu>},
  };
  for (const auto* name : {"Abs", "Neg", "Add", "Sub", "Mul", "Div", "Equal", "Greater", "Less", "Where"})
    rules.emplace_back(name, in_wider_integers);
  rules.insert(rules.end(),
               {{"Greater", compare_as_doubles}, {"Less", compare_as_doubles}, {"Where", where_by_gathering}});
  return rules;
}

}  // namespace nncv::decompose
