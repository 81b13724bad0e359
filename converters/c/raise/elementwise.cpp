#include "converters/c/raise/layer.h"
#include "graph/build/emitter.h"

namespace nncv::c {
namespace {

/// An op that is one function of its inputs, and then of these attributes.
struct Plain {
  std::string_view op;
  const char* function;
  std::vector<std::string_view> attributes = {};
};

const std::vector<Plain>& plain_ops() {
  static const std::vector<Plain> table = {
      {"Abs", "abs"},
      {"Acos", "acos"},
      {"Acosh", "acosh"},
      {"Add", "add"},
      {"And", "and"},
      {"Asin", "asin"},
      {"Asinh", "asinh"},
      {"Atan", "atan"},
      {"Atanh", "atanh"},
      {"BitwiseAnd", "and"},
      {"BitwiseNot", "not"},
      {"BitwiseOr", "or"},
      {"BitwiseXor", "xor"},
      {"Ceil", "ceil"},
      {"Celu", "celu", {"alpha"}},
      {"Cos", "cos"},
      {"Cosh", "cosh"},
      {"Elu", "elu", {"alpha"}},
      {"Equal", "equal"},
      {"Exp", "exp"},
      {"Floor", "floor"},
      {"Greater", "greater"},
      {"GreaterOrEqual", "at_least"},
      {"HardSigmoid", "hard_sigmoid", {"alpha", "beta"}},
      {"HardSwish", "hard_swish"},
      {"IsNaN", "is_nan"},
      {"LeakyRelu", "leaky_relu", {"alpha"}},
      {"Less", "less"},
      {"LessOrEqual", "at_most"},
      {"Log", "log"},
      {"Mish", "mish"},
      {"Mul", "mul"},
      {"Neg", "neg"},
      {"Not", "is_zero"},
      {"Or", "or"},
      {"PRelu", "leaky_relu"},
      {"Reciprocal", "reciprocal"},
      {"Relu", "relu"},
      {"Round", "round"},
      {"Selu", "selu", {"alpha", "gamma"}},
      {"Sigmoid", "sigmoid"},
      {"Sign", "sign"},
      {"Sin", "sin"},
      {"Sinh", "sinh"},
      {"Softplus", "softplus"},
      {"Softsign", "softsign"},
      {"Sqrt", "sqrt"},
      {"Sub", "sub"},
      {"Swish", "swish", {"alpha"}},
      {"Tan", "tan"},
      {"Tanh", "tanh"},
      {"Xor", "xor"},
  };
  return table;
}

void each(Layer& layer, const char* function) { layer.each(function, layer.output(), layer.node().inputs); }

void write_plain(Layer& layer, const Plain& plain) {
  const auto parameter = [&](std::string_view name) { return scalar(layer.input(0).dtype(), layer.real(name)); };
  layer.each(plain.function, layer.output(), concat(layer.node().inputs, mapped(plain.attributes, parameter)));
}

void divide(Layer& layer, const char* function) {
  const Value divisor = layer.input(1);
  const bool is_safe = is_float(divisor.dtype()) ||
                       (divisor.known() != nullptr && !std::ranges::contains(divisor.known()->integers(), 0));
  if (!is_safe) layer.call("can_divide_by", {}, {divisor}, {{"count", count_of(divisor)}});
  each(layer, function);
}

void power(Layer& layer) {
  const DType base = layer.input(0).dtype(), exponent = layer.input(1).dtype();
  require(base == exponent || (is_integer(base) && is_integer(exponent)),
          fmt::format("Pow of {} by {}", base, exponent));
  each(layer, "pow");
}

void error_function(Layer& layer) {
  require(is_float(layer.output().dtype()), "Erf of integers");
  each(layer, "erf");
}

void extremum(Layer& layer, const char* function) {
  if (layer.node().inputs.size() == 1) return layer.fill(layer.output(), layer.input(0));
  Value so_far = layer.input(0);
  for (const Value& next : drop(layer.node().inputs, 1)) so_far = layer.each(function, layer.output(), {so_far, next});
}

void clip(Layer& layer) {
  require(layer.input(1) && layer.input(2), "Clip with an open end");
  each(layer, "clip");
}

void cast(Layer& layer) {
  const DType to = layer.output().dtype();
  if (to == DType::boolean) return each(layer, "is_not_zero");
  each(layer, is_float(layer.input(0).dtype()) && !is_float(to) ? "truncate" : "cast");
}

void where(Layer& layer) {
  const Value y = layer.output();
  const auto view = [&](int64_t k) { return View::broadcast(layer.input(k).extents(), y.extents()).text(); };
  layer.call("where", {y}, picked(layer.node().inputs, {1, 2, 0}),
             {{"count", count_of(y)}, {"a", view(1)}, {"b", view(2)}, {"c", view(0)}});
}

}  // namespace

LayerRules elementwise() {
  LayerRules rules = {
      {"BitShift", [](Layer& layer) { each(layer, layer.text("direction") == "LEFT" ? "shift_left" : "shift_right"); }},
      {"Cast", cast},
      {"Clip", clip},
      {"Div", [](Layer& layer) { divide(layer, "div"); }},
      {"Erf", error_function},
      {"Gelu", [](Layer& layer) { each(layer, layer.text("approximate") == "tanh" ? "tanh_gelu" : "gelu"); }},
      {"Max", [](Layer& layer) { extremum(layer, "max"); }},
      {"Min", [](Layer& layer) { extremum(layer, "min"); }},
      {"Mod", [](Layer& layer) { divide(layer, layer.flag("fmod") ? "remainder" : "modulo"); }},
      {"Pow", power},
      {"Where", where},
  };
  for (const Plain& plain : plain_ops()) rules.emplace_back(plain.op, [&](Layer& layer) { write_plain(layer, plain); });
  return rules;
}

}  // namespace nncv::c
