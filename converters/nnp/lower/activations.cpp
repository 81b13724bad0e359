// Functions of one input that work on each element by itself, or nearly so.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

Value elu(Call& op, const Value& x) { return op.emit("Elu", {x}, {{"alpha", op.real("alpha")}}); }

Value of_both_signs(Call& op, const std::function<Value(const Value&)>& activate) {
  const Value x = op.input(0);
  return op.concat({activate(x), activate(op.emit("Neg", {x}))}, op.axis("axis", x));
}

Value celu(Call& op) {
  return of_both_signs(op, [&](const Value& x) { return elu(op, x); });
}

Value crelu(Call& op) {
  return of_both_signs(op, [&](const Value& x) { return op.emit("Relu", {x}); });
}

Value selu(Call& op) {
  return op.emit("Selu", {op.input(0)}, {{"alpha", op.real("alpha")}, {"gamma", op.real("scale")}});
}

Value prelu(Call& op) {
  const Value x = op.input(0), slope = op.input(1);
  const Shape along_axis = concat({product(slope.shape())}, Shape(x.rank() - 1 - op.axis("base_axis", x), 1));
  return op.emit("PRelu", {x, op.reshape(slope, along_axis)});
}

Value softplus(Call& op) {
  const double beta = op.real("beta");
  if (beta == 0) op.warn(code::bad_attribute, "beta is absent, as in files from before it was added; taking 1");
  if (beta == 0 || beta == 1) return op.emit("Softplus", {op.input(0)});
  return op.div(op.emit("Softplus", {op.mul(op.input(0), beta)}), beta);
}

Value log_sigmoid(Call& op) { return op.emit("Neg", {op.emit("Softplus", {op.emit("Neg", {op.input(0)})})}); }

Value sinc(Call& op) {
  const Value x = op.input(0);
  return op.where(op.binary("Equal", x, 0.0), 1.0, op.div(op.emit("Sin", {x}), x));
}

Value sign(Call& op) {
  const Value x = op.input(0);
  return op.where(op.binary("Greater", x, 0.0), 1.0, op.where(op.binary("Less", x, 0.0), -1.0, op.real("alpha")));
}

OpRule same(std::string function, const char* core, Attributes attributes = {}) {
  return rule(std::move(function), [core, attributes = std::move(attributes)](Call& op) {
    return op.emit(core, {op.input(0)}, attributes);
  });
}

OpRule along_axis(const char* function) {
  return rule(function, [=](Call& op) { return op.emit(function, {op.input(0)}, {{"axis", op.integer("axis")}}); });
}

OpRule resetting(std::string function, const char* test) {
  return rule(std::move(function),
              [=](Call& op) { return op.where(op.emit(test, {op.input(0)}), op.real("val"), op.input(0)); });
}

// These act on gradients alone.
Value unchanged(Call& op) {
  op.ignore({"clip_norm", "axes", "k", "abs", "base_axis"});
  return op.emit("Identity", {op.input(0)});
}

}  // namespace

Rules activations() {
  Rules rules = {
      same("ACos", "Acos"),
      same("ACosh", "Acosh"),
      same("ASin", "Asin"),
      same("ASinh", "Asinh"),
      same("ATan", "Atan"),
      same("ATanh", "Atanh"),
      same("GELU", "Gelu", {{"approximate", "tanh"}}),
      same("ReLU", "Relu"),
      same("SoftSign", "Softsign"),
      along_axis("LogSoftmax"),
      along_axis("Softmax"),
      resetting("ResetInf", "IsInf"),
      resetting("ResetNaN", "IsNaN"),
      rule("BinarySigmoid", [](Call& op) { return op.binary("Greater", op.input(0), 0.0); }),
      rule("BinaryTanh", [](Call& op) { return op.where(op.binary("Greater", op.input(0), 0.0), 1.0, -1.0); }),
      rule("CELU", celu),
      rule("CReLU", crelu),
      rule("ELU", [](Call& op) { return elu(op, op.input(0)); }),
      rule("HardTanh", [](Call& op) { return op.clip(op.input(0), -1, 1); }),
      rule("LeakyReLU", [](Call& op) { return op.emit("LeakyRelu", {op.input(0)}, {{"alpha", op.real("alpha")}}); }),
      rule("LogSigmoid", log_sigmoid),
      rule("PReLU", prelu),
      rule("ReLU6", [](Call& op) { return op.clip(op.input(0), 0, 6); }),
      rule("Round", [](Call& op) { return op.round_halves_away(op.input(0)); }),
      rule("SELU", selu),
      rule("Sign", sign),
      rule("Sinc", sinc),
      rule("SoftPlus", softplus),
      rule("TanhShrink", [](Call& op) { return op.sub(op.input(0), op.emit("Tanh", {op.input(0)})); }),
  };
  for (const char* name : {"Abs", "Ceil", "Cos", "Cosh", "Erf", "Exp", "Floor", "HardSigmoid", "Identity", "IsInf",
                           "IsNaN", "Log", "Mish", "Sigmoid", "Sin", "Sinh", "Swish", "Tan", "Tanh"})
    rules.push_back(same(name, name));
  for (const char* name : {"ClipGradByNorm", "ClipGradByValue", "TopKGrad", "Unlink"})
    rules.push_back(rule(name, unchanged));
  return rules;
}

}  // namespace nncv::nnp
