#include "converters/nnp/spelling/speller.h"
#include "converters/nnp/spelling/spelling.h"

namespace nncv::nnp::spellings {
namespace {

Spelling same(std::string_view op, std::string_view function, Attributes arguments = {}) {
  return {op, [function, arguments = std::move(arguments)](Speller& s) {
            return s.call(function, {s.input(0)}, arguments);
          }};
}

// For an op that nnabla has only with these attributes.
Spelling same_if(std::string_view op, std::string_view function, Attributes usual) {
  return {op, [=, usual = std::move(usual)](Speller& s) {
            for (const Attribute& attribute : usual)
              require(s.at(attribute.name) == attribute, fmt::format("{} with this {}", op, attribute.name));
            return s.call(function, {s.input(0)});
          }};
}

Spelling with_alpha(std::string_view op, std::string_view function) {
  return {op, [=](Speller& s) { return s.call(function, {s.input(0)}, {{"alpha", s.real("alpha")}}); }};
}

Spelling with_number(std::string_view op, std::string_view function, double number) {
  return {op, [=](Speller& s) { return s.with_number(function, s.input(0), number); }};
}

Value truncated(Speller& s, const Value& x) {
  return s.call("Mul2", {s.call("Sign", {x}, {{"alpha", 0.0}}), s.call("Floor", {s.call("Abs", {x})})});
}

Value cast(Speller& s) {
  const DType from = s.core().input(0).dtype(), to = s.core().outputs[0].dtype();
  if (to == DType::float32 || from == DType::boolean) return s.input(0);
  if (to == DType::boolean) return s.with_number("NotEqualScalar", s.input(0), 0);
  if (from == DType::float32) return truncated(s, s.input(0));
  require(lowest_of(to) <= std::max(lowest_of(from), -largest_exact_integer) &&
              highest_of(to) >= std::min(highest_of(from), largest_exact_integer),
          fmt::format("integers that wrap around as {}", to));
  return s.input(0);
}

Value clip(Speller& s) {
  require(s.known(1).real() == 0 && s.known(2).real() == 6, "Clip with these bounds");
  return s.call("ReLU6", {s.input(0)});
}

Value prelu(Speller& s) {
  const Value x = s.input(0), slope = s.with_rank(s.input(1), x.rank());
  const Dim count = product(slope.shape());
  const auto axis = std::ranges::find(slope.shape(), count);
  if (axis != slope.shape().end())
    return s.call("PReLU", {x, s.reshape(slope, {count})}, {{"base_axis", axis - slope.shape().begin()}});
  return s.call("Add2", {s.call("ReLU", {x}), s.call("Mul2", {s.with_number("MinimumScalar", x, 0), slope})});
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

Value combine(Speller& s, const Binary& binary, const Value& a, const Value& b) {
  if (const auto number = number_of(b); number && !binary.with_number_last.empty())
    return s.with_number(binary.with_number_last, a, *number);
  if (const auto number = number_of(a); number && !binary.with_number_first.empty())
    return s.with_number(binary.with_number_first, b, *number);
  return s.call(binary.function, {a, b});
}

// nnabla broadcasts only between equal ranks.
Value operand(Speller& s, int64_t k) { return s.with_rank(s.input(k), std::ssize(s.result_shape())); }

Value spell_binary(Speller& s, const Binary& binary) {
  const DType dtype = s.core().outputs[0].dtype();
  const bool only_selects = binary.op == "Max" || binary.op == "Min";
  require(!s.gives_integers() || only_selects || highest_of(dtype) > largest_exact_integer,
          fmt::format("integers that wrap around as {}", dtype));
  Value y = operand(s, 0);
  for (int64_t k = 1; s.has_input(k); ++k) y = combine(s, binary, y, operand(s, k));
  return s.gives_integers() && (binary.op == "Div" || binary.op == "Pow") ? truncated(s, y) : y;
}

Value mod(Speller& s) {
  const Value a = operand(s, 0), b = operand(s, 1);
  if (s.flag("fmod")) return s.call("Mod2", {a, b}, {flag_argument("fmod", true)});
  return s.call("Sub2", {a, s.call("Mul2", {s.call("Floor", {s.call("Div2", {a, b})}), b})});
}

Value where(Speller& s) {
  return s.call("Where", mapped(iota(0, 3), [&](int64_t k) { return s.broadcast(s.input(k), s.result_shape()); }));
}

Value selu(Speller& s) {
  return s.call("SELU", {s.input(0)}, {{"scale", s.real("gamma")}, {"alpha", s.real("alpha")}});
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

Spellings elementwise() {
  Spellings all = {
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
    all.emplace_back(binary.op, [&binary](Speller& s) { return spell_binary(s, binary); });
  return all;
}

}  // namespace nncv::nnp::spellings
