// Functions of one element.
#include <numbers>

#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/from_pir.h"

namespace nncv::paddle {
namespace {

using Activation = std::function<Value(Lowering&, const Value&)>;

Definition unary(std::string name, Activation function) {
  return {std::move(name), "X",
          [function = std::move(function)](Lowering& op) { set_result(op, function(op, op.input("X"))); }};
}

Activation core_activation(const char* name) {
  return [name](Lowering& op, const Value& x) { return op.emit(name, {x}); };
}

Activation with_alpha(const char* name, double absent) {
  return [=](Lowering& op, const Value& x) { return op.emit(name, {x}, {{"alpha", op.real("alpha", absent)}}); };
}

Activation rounding(const char* name) {
  return [name](Lowering& op, const Value& x) { return is_float(x.dtype()) ? op.emit(name, {x}) : x; };
}

Activation logarithm(double base) {
  return [base](Lowering& op, const Value& x) { return op.div(op.emit("Log", {x}), std::log(base)); };
}

// Paddle 3 rounds halves to even.
Value round_to_nearest(Lowering& op, const Value& x) {
  if (op.version() < paddle_3 && op.integer("decimals", 0) == 0) return op.round_halves_away(x);
  const int64_t decimals = op.integer("decimals", 0);
  const double factor = std::pow(10.0, std::abs(decimals));
  if (decimals == 0) return rounding("Round")(op, x);
  if (decimals > 0) return op.div(op.emit("Round", {op.mul(x, factor)}), factor);
  return op.mul(op.emit("Round", {op.div(x, factor)}), factor);
}

// Near 0, adding 1 would lose the digits that matter. The correction is Kahan's.
Value log_one_plus(Lowering& op, const Value& x) {
  const Value sum = op.add(x, 1.0), plain = op.emit("Log", {sum});
  const Value corrected = op.where(op.binary("Equal", sum, 1.0), x, op.mul(plain, op.div(x, op.sub(sum, 1.0))));
  return op.where(op.binary("Less", x, 1.0), corrected, plain);
}

Value exp_minus_one(Lowering& op, const Value& x) {
  const Value power = op.emit("Exp", {x});
  return op.where(op.binary("Less", x, 1.0), op.mul(op.emit("Tanh", {op.mul(x, 0.5)}), op.add(power, 1.0)),
                  op.sub(power, 1.0));
}

Value hard_sigmoid(Lowering& op, const Value& x) {
  return op.emit("HardSigmoid", {x}, {{"alpha", op.real("slope", 0.2F)}, {"beta", op.real("offset", 0.5)}});
}

Value hard_swish(Lowering& op, const Value& x) {
  const double threshold = op.real("threshold", 6), scale = op.real("scale", 6), offset = op.real("offset", 3);
  if (threshold == 6 && scale == 6 && offset == 3) return op.emit("HardSwish", {x});
  return op.div(op.mul(x, op.clip(op.add(x, offset), 0, threshold)), scale);
}

Value softplus(Lowering& op, const Value& x) {
  const double beta = op.real("beta", 1);
  const Value scaled = op.mul(x, beta);
  return op.where(op.binary("Greater", scaled, op.real("threshold", 20)), x,
                  op.div(op.emit("Softplus", {scaled}), beta));
}

Value soft_relu(Lowering& op, const Value& x) {
  const double threshold = op.real("threshold", 40);
  return op.emit("Softplus", {op.clip(x, -threshold, threshold)});
}

// Beyond 20, a float cannot tell the shortcut that the threshold takes.
Value mish(Lowering& op, const Value& x) {
  return op.real("threshold", 20) >= 20 ? op.emit("Mish", {x}) : op.mul(x, op.emit("Tanh", {softplus(op, x)}));
}

Value logit(Lowering& op, const Value& x) {
  const double margin = op.real("eps", 1e-6F);
  const Value p = margin == 0 ? x : op.clip(x, margin, 1 - margin);
  return op.emit("Log", {op.div(p, op.sub(1.0, p))});
}

Value gelu(Lowering& op, const Value& x) {
  return op.emit("Gelu", {x}, {{"approximate", op.flag("approximate", false) ? "tanh" : "none"}});
}

Value selu(Lowering& op, const Value& x) {
  return op.emit("Selu", {x}, {{"alpha", op.real("alpha", 1.67326324F)}, {"gamma", op.real("scale", 1.05070099F)}});
}

Value soft_shrink(Lowering& op, const Value& x) {
  const double lambda = op.real("lambda", 0.5);
  return op.emit("Shrink", {x}, {{"lambd", lambda}, {"bias", lambda}});
}

Value scaled_tanh(Lowering& op, const Value& x) {
  return op.mul(op.emit("Tanh", {op.mul(x, op.real("scale_a", 0.67F))}), op.real("scale_b", 1.7159F));
}

Value thresholded_relu(Lowering& op, const Value& x) {
  return op.where(op.binary("Greater", x, op.real("threshold", 1)), x, op.real("value", 0));
}

Value is_finite(Lowering& op, const Value& x) {
  return op.emit("Not", {op.emit("Or", {op.emit("IsInf", {x}), op.emit("IsNaN", {x})})});
}

Value bitwise_not(Lowering& op, const Value& x) {
  return op.emit(x.dtype() == DType::boolean ? "Not" : "BitwiseNot", {x});
}

Value prelu(Lowering& op) {
  const Value x = op.input("X"), slopes = op.input("Alpha");
  const int64_t axis = has_channels_last(op) ? x.rank() - 1 : 1;
  if (op.one_of("mode", {"all", "channel", "element"}) == "element")
    return op.emit("PRelu", {x, op.reshape(slopes, drop(x.shape(), 1))});
  const Value list = op.flattened(slopes);
  return op.emit("PRelu", {x, op.text("mode") == "all" ? list : op.aligned(list, axis, x.rank())});
}

// Only training draws the slopes.
Value random_relu(Lowering& op, const Value& x) {
  if (!op.flag("is_test", true)) fail(code::unsupported, "training mode is not supported");
  return op.emit("LeakyRelu", {x}, {{"alpha", (op.real("lower", 1.0 / 8) + op.real("upper", 1.0 / 3)) / 2}});
}

// One input holds both halves.
Value swiglu(Lowering& op) {
  const Value x = op.input("X"), y = op.optional_input("Y");
  const Values halves = y ? Values{x, y} : op.emit_many(2, "Split", {x}, {{"axis", -1}, {"num_outputs", 2}});
  return op.mul(op.emit("Swish", {halves[0]}), halves[1]);
}

}  // namespace

Definitions activations() {
  using Op = Lowering&;
  using X = const Value&;
  Definitions table = {
      unary("bitwise_not", bitwise_not),
      unary("brelu", [](Op op, X x) { return op.clip(x, op.real("t_min", 0), op.real("t_max", 24)); }),
      unary("ceil", rounding("Ceil")),
      unary("celu", with_alpha("Celu", 1)),
      unary("elu", with_alpha("Elu", 1)),
      unary("expm1", exp_minus_one),
      unary("floor", rounding("Floor")),
      unary("gelu", gelu),
      unary("hard_shrink", [](Op op, X x) { return op.emit("Shrink", {x}, {{"lambd", op.real("threshold", 0.5)}}); }),
      unary("hard_sigmoid", hard_sigmoid),
      unary("hard_swish", hard_swish),
      unary("isfinite_v2", is_finite),
      unary("isinf_v2", core_activation("IsInf")),
      unary("isnan_v2", core_activation("IsNaN")),
      unary("leaky_relu", with_alpha("LeakyRelu", 0.02F)),
      unary("log10", logarithm(10)),
      unary("log1p", log_one_plus),
      unary("log2", logarithm(2)),
      unary("logical_not", [](Op op, X x) { return op.emit("Not", {op.cast(x, DType::boolean)}); }),
      unary("logit", logit),
      unary("logsigmoid", [](Op op, X x) { return op.emit("Neg", {op.emit("Softplus", {op.emit("Neg", {x})})}); }),
      unary("mish", mish),
      unary("relu6", [](Op op, X x) { return op.clip(x, 0, op.real("threshold", 6)); }),
      unary("round", round_to_nearest),
      unary("rrelu", random_relu),
      unary("rsqrt", [](Op op, X x) { return op.emit("Reciprocal", {op.emit("Sqrt", {x})}); }),
      unary("selu", selu),
      unary("silu", core_activation("Swish")),
      unary("soft_relu", soft_relu),
      unary("softplus", softplus),
      unary("softshrink", soft_shrink),
      unary("square", [](Op op, X x) { return op.mul(x, x); }),
      unary("stanh", scaled_tanh),
      unary("swish", [](Op op, X x) { return op.emit("Swish", {x}, {{"alpha", op.real("beta", 1)}}); }),
      unary("tanh_shrink", [](Op op, X x) { return op.sub(x, op.emit("Tanh", {x})); }),
      unary("thresholded_relu", thresholded_relu),
      unary("trunc", &Lowering::round_toward_zero),
      {"prelu", "X Alpha", result<prelu>},
      {"swiglu", "X Y", result<swiglu>},
  };
  for (const auto* name :
       {"Abs", "Acos",       "Acosh", "Asin",    "Asinh", "Atan", "Atanh", "Cos",      "Cosh", "Erf", "Exp",
        "Log", "Reciprocal", "Relu",  "Sigmoid", "Sign",  "Sin",  "Sinh",  "Softsign", "Sqrt", "Tan", "Tanh"})
    table.push_back(unary(static_cast<char>(std::tolower(name[0])) + std::string(name + 1), core_activation(name)));
  return table;
}

}  // namespace nncv::paddle
