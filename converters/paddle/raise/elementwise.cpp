#include <cmath>

#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

RaiserRule unary(std::string core, const std::string& name, const Settings& settings = {}) {
  return {std::move(core), [=](Raiser& op) { return op.write(name, {op.input(0)}, settings); }};
}

RaiserRule with_alpha(std::string core, const char* name) {
  return {std::move(core), [=](Raiser& op) { return op.write(name, {op.input(0)}, {{"alpha", op.real("alpha")}}); }};
}

Value combined(Raiser& op, const std::string& name, const Value& a, const Value& b) {
  const bool has_axis = !name.starts_with("logical") && !name.starts_with("bitwise");
  return op.write(name, {a, b}, has_axis ? Settings{{"axis", -1}} : Settings{});
}

RaiserRule binary(std::string core, const char* name) {
  return {std::move(core), [=](Raiser& op) { return combined(op, name, op.input(0), op.input(1)); }};
}

RaiserRule extremum(const char* core, const char* name) {
  return {core, [=](Raiser& op) {
            const Values& all = op.node().inputs;
            if (all.size() == 1) return all[0];
            return combined(op, name, all.size() == 2 ? all[0] : op.emit(core, erased(all, std::ssize(all) - 1)),
                            all.back());
          }};
}

// The operand as an attribute, if it is one float32 that adds no axes to the other.
std::optional<double> as_number(const Value& operand, const Value& other) {
  if (operand.known() == nullptr || operand.known()->count() != 1 || other.dtype() != DType::float32) return {};
  if (operand.rank() > (other.has_shape() ? other.rank() : 0)) return {};
  return operand.known()->real();
}

Value scaled(Raiser& op, const Value& x, double factor, double bias) {
  return op.write("scale", {x}, {{"scale", factor}, {"bias", bias}, {"bias_after_scale", true}});
}

// Adding a negative zero changes nothing, not even the sign of a zero.
Value add_or_multiply(Raiser& op) {
  const bool adds = op.node().op == "Add";
  for (const int64_t k : {0, 1})
    if (const auto number = as_number(op.input(1 - k), op.input(k)))
      return adds ? scaled(op, op.input(k), 1, *number) : scaled(op, op.input(k), *number, -0.0);
  return combined(op, adds ? "elementwise_add" : "elementwise_mul", op.input(0), op.input(1));
}

// Paddle 2 takes floats within 1e-8 for equal.
Value equality(Raiser& op) {
  const Value a = op.input(0), b = op.input(1);
  if (!is_float(a.dtype())) return combined(op, "equal", a, b);
  return op.binary("And", op.binary("GreaterOrEqual", a, b), op.binary("LessOrEqual", a, b));
}

Value modulo(Raiser& op) {
  const Value x = op.input(0), y = op.input(1);
  if (!op.flag("fmod")) return combined(op, "elementwise_mod", x, y);
  const Value rest = combined(op, "elementwise_mod", op.emit("Abs", {x}), op.emit("Abs", {y}));
  return op.where(op.binary("Less", x, 0.0), op.emit("Neg", {rest}), rest);
}

Value power(Raiser& op) {
  const Value x = op.input(0), y = op.input(1);
  if (const auto number = as_number(y, x)) return op.write("pow", {x}, {{"factor", *number}});
  if (is_float(x.dtype()) || !is_float(y.dtype())) return combined(op, "elementwise_pow", x, op.cast(y, x.dtype()));
  return op.cast(op.emit("Pow", {op.cast(x, DType::float64), y}), x.dtype());
}

Value clip(Raiser& op) {
  const Value x = op.input(0);
  const auto low = op.input(1) ? as_number(op.input(1), x) : -HUGE_VAL;
  const auto high = op.input(2) ? as_number(op.input(2), x) : HUGE_VAL;
  if (x.dtype() != DType::float32 || !low || !high || !(*low <= *high)) {
    const Value raised = op.input(1) ? op.binary("Max", x, op.input(1)) : x;
    return op.input(2) ? op.binary("Min", raised, op.input(2)) : raised;
  }
  if (*low == 0 && *high == 6) return op.write("relu6", {x}, {{"threshold", 6.0}});
  return op.write("clip", {x}, {{"min", *low}, {"max", *high}});
}

// Paddle 2 rounds halves away from zero, and Paddle 3 to even. Half of a half is no half, so they agree on that.
Value round(Raiser& op) {
  const auto nearest = [&](const Value& value) { return op.write("round", {value}, {{"decimals", 0}}); };
  const Value x = op.input(0), near = nearest(x);
  return op.where(op.binary("Equal", op.emit("Abs", {op.sub(x, near)}), 0.5), op.mul(nearest(op.mul(x, 0.5)), 2.0),
                  near);
}

// Paddle's `where` does not broadcast.
Value where(Raiser& op) {
  Values all = op.node().inputs;
  const auto is_whole = [&](const Value& value) { return value.has_shape() && value.shape() == op.output().shape(); };
  const auto has_size = [&](const Dim& size) {
    return std::ranges::any_of(all, [&](const Value& value) { return std::ranges::contains(value.shape(), size); });
  };
  const auto numbers = [&](const Value& value) { return op.cast(value, DType::int32); };
  const bool is_plain = std::ranges::all_of(op.output().shape(), has_size);
  const Value sizes =
      is_plain ? op.sizes(op.output().shape()) : op.emit("Shape", {op.emit("Max", mapped(all, numbers))});
  for (Value& value : all)
    if (!is_whole(value)) value = op.emit("Expand", {value, sizes});
  return op.write("where", {all[0], all[1], all[2]});
}

Value cast(Raiser& op) {
  const Value x = op.input(0);
  return op.write("cast", {x}, {{"in_dtype", x.dtype()}, {"out_dtype", op.output().dtype()}});
}

Value relu(Raiser& op) {
  return is_float(op.input(0).dtype()) ? op.write("relu", {op.input(0)}) : op.binary("Max", op.input(0), 0.0);
}

Value prelu(Raiser& op) {
  const Value x = op.input(0), slopes = op.input(1);
  const Dim count = product(slopes.shape());
  const bool is_per_channel = x.rank() > 1 && slopes.rank() >= x.rank() - 1 && slopes.dim(1 - x.rank()) == count;
  op.require(x.dtype() == DType::float32 && x.rank() > 0 && (count == 1 || is_per_channel), "with such slopes");
  return op.write("prelu", {x, op.flattened(slopes)},
                  {{"mode", count == 1 ? "all" : "channel"}, {"data_format", "NCHW"}});
}

Value gelu(Raiser& op) { return op.write("gelu", {op.input(0)}, {{"approximate", op.text("approximate") == "tanh"}}); }

Value selu(Raiser& op) {
  return op.write("selu", {op.input(0)}, {{"scale", op.real("gamma")}, {"alpha", op.real("alpha")}});
}

Value hard_sigmoid(Raiser& op) {
  return op.write("hard_sigmoid", {op.input(0)}, {{"slope", op.real("alpha")}, {"offset", op.real("beta")}});
}

Value swish(Raiser& op) {
  op.require(op.real("alpha") == 1, "with an alpha");
  return op.write("swish", {op.input(0)}, {{"beta", 1.0}});
}

Value is_infinite(Raiser& op) {
  op.require(op.flag("detect_negative") && op.flag("detect_positive"), "of one sign");
  return op.write("isinf_v2", {op.input(0)});
}

}  // namespace

RaiserRules elementwise() {
  RaiserRules table = {
      binary("And", "logical_and"),
      binary("BitwiseAnd", "bitwise_and"),
      binary("BitwiseOr", "bitwise_or"),
      binary("BitwiseXor", "bitwise_xor"),
      binary("Div", "elementwise_div"),
      binary("Greater", "greater_than"),
      binary("GreaterOrEqual", "greater_equal"),
      binary("Less", "less_than"),
      binary("LessOrEqual", "less_equal"),
      binary("Or", "logical_or"),
      binary("Sub", "elementwise_sub"),
      binary("Xor", "logical_xor"),
      extremum("Max", "elementwise_max"),
      extremum("Min", "elementwise_min"),
      unary("BitwiseNot", "bitwise_not"),
      unary("HardSwish", "hard_swish", {{"threshold", 6.0}, {"scale", 6.0}, {"offset", 3.0}}),
      unary("Mish", "mish", {{"threshold", 20.0}}),
      unary("Not", "logical_not"),
      unary("Softplus", "softplus", {{"beta", 1.0}, {"threshold", 20.0}}),
      with_alpha("Celu", "celu"),
      with_alpha("Elu", "elu"),
      with_alpha("LeakyRelu", "leaky_relu"),
      {"Add", add_or_multiply},
      {"Cast", cast},
      {"Clip", clip},
      {"Equal", equality},
      {"Gelu", gelu},
      {"HardSigmoid", hard_sigmoid},
      {"Identity", [](Raiser& op) { return op.input(0); }},
      {"IsInf", is_infinite},
      {"Mod", modulo},
      {"Mul", add_or_multiply},
      {"Neg", [](Raiser& op) { return op.mul(op.input(0), -1.0); }},
      {"Pow", power},
      {"PRelu", prelu},
      {"Relu", relu},
      {"Round", round},
      {"Selu", selu},
      {"Swish", swish},
      {"Where", where},
  };
  for (const std::string name :
       {"abs",   "acos", "acosh",      "asin",    "asinh", "atan", "atanh", "ceil",     "cos",  "cosh", "erf", "exp",
        "floor", "log",  "reciprocal", "sigmoid", "sign",  "sin",  "sinh",  "softsign", "sqrt", "tan",  "tanh"})
    table.push_back(unary(static_cast<char>(std::toupper(name[0])) + name.substr(1), name));
  return table;
}

}  // namespace nncv::paddle::rules
