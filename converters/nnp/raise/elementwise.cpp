#include "converters/nnp/raise/functions.h"
#include "converters/nnp/raise/raiser.h"

namespace nncv::nnp::rules {
namespace {

RaiserRule same(std::string_view op, std::string_view function, Attributes arguments = {}) {
  return {op, [function, arguments = std::move(arguments)](Raiser& op) {
            return op.call(function, {op.operand(0)}, arguments);
          }};
}

// For an op that nnabla has only with these attributes.
RaiserRule same_if(std::string_view core, std::string_view function, Attributes usual) {
  return {core, [=, usual = std::move(usual)](Raiser& op) {
            for (const Attribute& attribute : usual)
              require(op.at(attribute.name) == attribute, fmt::format("{} with this {}", core, attribute.name));
            return op.call(function, {op.operand(0)});
          }};
}

RaiserRule with_alpha(std::string_view op, std::string_view function) {
  return {op, [=](Raiser& op) { return op.call(function, {op.operand(0)}, {{"alpha", op.real("alpha")}}); }};
}

RaiserRule with_number(std::string_view op, std::string_view function, double number) {
  return {op, [=](Raiser& op) { return op.with_number(function, op.operand(0), number); }};
}

Value truncated(Raiser& op, const Value& x) {
  return op.call("Mul2", {op.call("Sign", {x}, {{"alpha", 0.0}}), op.call("Floor", {op.call("Abs", {x})})});
}

// Whole numbers as a narrow type holds them.
Value wrapped(Raiser& op, const Value& x, DType dtype) {
  if (bits_of(dtype) >= 32) return x;
  const double period = highest_of(dtype) - lowest_of(dtype) + 1;
  const Value turns =
      op.call("Floor", {op.with_number("MulScalar", op.with_number("AddScalar", x, -lowest_of(dtype)), 1 / period)});
  return op.call("Sub2", {x, op.with_number("MulScalar", turns, period)});
}

Value cast(Raiser& op) {
  const DType from = op.node().input(0).dtype(), to = op.node().outputs[0].dtype();
  if (to == DType::float32 || from == DType::boolean) return op.operand(0);
  if (to == DType::boolean) return op.with_number("NotEqualScalar", op.operand(0), 0);
  if (from == DType::float32) return wrapped(op, truncated(op, op.operand(0)), to);
  if (lowest_of(to) <= lowest_of(from) && highest_of(to) >= highest_of(from)) return op.operand(0);
  require(bits_of(to) < 32 || lowest_of(to) < 0, fmt::format("integers that wrap around as {}", to));
  return wrapped(op, op.operand(0), to);
}

Value clip(Raiser& op) {
  require(op.known(1).real() == 0 && op.known(2).real() == 6, "Clip with these bounds");
  return op.call("ReLU6", {op.operand(0)});
}

Value prelu(Raiser& op) {
  const Value x = op.operand(0), slope = op.with_rank(op.operand(1), x.rank());
  const Dim count = product(slope.shape());
  const auto axis = std::ranges::find(slope.shape(), count);
  if (axis != slope.shape().end())
    return op.call("PReLU", {x, op.reshape(slope, {count})}, {{"base_axis", axis - slope.shape().begin()}});
  return op.call("Add2", {op.call("ReLU", {x}), op.call("Mul2", {op.with_number("MinimumScalar", x, 0), slope})});
}

/// An op of two operands. Where one of them is a single number, nnabla may have a function that takes it as an
/// argument.
struct Binary {
  std::string_view op, function, with_number_last = {}, with_number_first = {};
};

std::optional<double> number_of(const Value& operand) {
  if (!operand.is_weight() || operand.known()->count() != 1) return std::nullopt;
  const double number = operand.known()->real();
  return operand.dtype() == DType::float32 || std::abs(number) <= largest_exact_integer ? std::optional(number)
                                                                                        : std::nullopt;
}

Value combine(Raiser& op, const Binary& binary, const Value& a, const Value& b) {
  if (const auto number = number_of(b); number && !binary.with_number_last.empty())
    return op.with_number(binary.with_number_last, a, *number);
  if (const auto number = number_of(a); number && !binary.with_number_first.empty())
    return op.with_number(binary.with_number_first, b, *number);
  return op.call(binary.function, {a, b});
}

// nnabla broadcasts only between equal ranks.
Value operand(Raiser& op, int64_t k) { return op.with_rank(op.operand(k), std::ssize(op.result_shape())); }

Value raise_binary(Raiser& op, const Binary& binary) {
  const DType dtype = op.node().outputs[0].dtype();
  const bool only_selects = binary.op == "Max" || binary.op == "Min";
  require(!op.gives_integers() || only_selects || highest_of(dtype) > largest_exact_integer,
          fmt::format("integers that wrap around as {}", dtype));
  Value y = operand(op, 0);
  for (int64_t k = 1; op.has_input(k); ++k) y = combine(op, binary, y, operand(op, k));
  return op.gives_integers() && (binary.op == "Div" || binary.op == "Pow") ? truncated(op, y) : y;
}

Value mod(Raiser& op) {
  const Value a = operand(op, 0), b = operand(op, 1);
  if (op.flag("fmod")) return op.call("Mod2", {a, b}, {flag_argument("fmod", true)});
  return op.call("Sub2", {a, op.call("Mul2", {op.call("Floor", {op.call("Div2", {a, b})}), b})});
}

Value where(Raiser& op) {
  return op.call("Where",
                 mapped(iota(0, 3), [&](int64_t k) { return op.broadcast(op.operand(k), op.result_shape()); }));
}

Value selu(Raiser& op) {
  return op.call("SELU", {op.operand(0)}, {{"scale", op.real("gamma")}, {"alpha", op.real("alpha")}});
}

constexpr auto binaries = std::to_array<Binary>({
    {"Add", "Add2", "AddScalar", "AddScalar"},
    {"And", "LogicalAnd"},
    {"Div", "Div2", {}, "RDivScalar"},
    {"Equal", "Equal", "EqualScalar", "EqualScalar"},
    {"Greater", "Greater", "GreaterScalar", "LessScalar"},
    {"GreaterOrEqual", "GreaterEqual", "GreaterEqualScalar", "LessEqualScalar"},
    {"Less", "Less", "LessScalar", "GreaterScalar"},
    {"LessOrEqual", "LessEqual", "LessEqualScalar", "GreaterEqualScalar"},
    {"Max", "Maximum2", "MaximumScalar", "MaximumScalar"},
    {"Min", "Minimum2", "MinimumScalar", "MinimumScalar"},
    {"Mul", "Mul2", "MulScalar", "MulScalar"},
    {"Or", "LogicalOr"},
    {"Pow", "Pow2", "PowScalar", "RPowScalar"},
    {"Sub", "Sub2", {}, "RSubScalar"},
    {"Xor", "LogicalXor"},
});

}  // namespace

RaiserRules elementwise() {
  RaiserRules all = {
      same("Acos", "ACos"),
      same("Acosh", "ACosh"),
      same("Asin", "ASin"),
      same("Asinh", "ASinh"),
      same("Atan", "ATan"),
      same("Atanh", "ATanh"),
      same("Not", "LogicalNot"),
      same("Relu", "ReLU"),
      same("Sign", "Sign", {{"alpha", 0.0}}),
      same("Softplus", "SoftPlus", {{"beta", 1.0}}),
      same("Softsign", "SoftSign"),
      same_if("Gelu", "GELU", {{"approximate", "tanh"}}),
      same_if("HardSigmoid", "HardSigmoid", {{"alpha", 0.2F}, {"beta", 0.5}}),
      same_if("IsInf", "IsInf", {{"detect_negative", 1}, {"detect_positive", 1}}),
      same_if("Swish", "Swish", {{"alpha", 1.0}}),
      with_alpha("Elu", "ELU"),
      with_alpha("LeakyRelu", "LeakyReLU"),
      with_number("Neg", "MulScalar", -1),
      with_number("Reciprocal", "RDivScalar", 1),
      with_number("Sqrt", "PowScalar", 0.5),
      {"Cast", cast},
      {"Clip", clip},
      {"Mod", mod},
      {"PRelu", prelu},
      {"Selu", selu},
      {"Where", where},
  };
  for (const char* op : {"Abs", "Ceil", "Cos", "Cosh", "Erf", "Exp", "Floor", "IsNaN", "Log", "Mish", "Sigmoid", "Sin",
                         "Sinh", "Tan", "Tanh"})
    all.push_back(same(op, op));
  for (const Binary& binary : binaries)
    all.emplace_back(binary.op, [&binary](Raiser& op) { return raise_binary(op, binary); });
  return all;
}

}  // namespace nncv::nnp::rules
