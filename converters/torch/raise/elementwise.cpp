#include "converters/torch/raise/scribe.h"

namespace nncv::torch {
namespace {

constexpr auto patterns =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"Abs", "{}.abs()"},
                                                                  {"Acos", "{}.acos()"},
                                                                  {"Acosh", "{}.acosh()"},
                                                                  {"Add", "{} + {}"},
                                                                  {"And", "{} & {}"},
                                                                  {"Asin", "{}.asin()"},
                                                                  {"Asinh", "{}.asinh()"},
                                                                  {"Atan", "{}.atan()"},
                                                                  {"Atanh", "{}.atanh()"},
                                                                  {"BitwiseAnd", "{} & {}"},
                                                                  {"BitwiseNot", "~{}"},
                                                                  {"BitwiseOr", "{} | {}"},
                                                                  {"BitwiseXor", "{} ^ {}"},
                                                                  {"Ceil", "{}.ceil()"},
                                                                  {"Cos", "{}.cos()"},
                                                                  {"Cosh", "{}.cosh()"},
                                                                  {"Equal", "{} == {}"},
                                                                  {"Erf", "{}.erf()"},
                                                                  {"Exp", "{}.exp()"},
                                                                  {"Floor", "{}.floor()"},
                                                                  {"Greater", "{} > {}"},
                                                                  {"GreaterOrEqual", "{} >= {}"},
                                                                  {"HardSwish", "F.hardswish({})"},
                                                                  {"IsNaN", "{}.isnan()"},
                                                                  {"Less", "{} < {}"},
                                                                  {"LessOrEqual", "{} <= {}"},
                                                                  {"Log", "{}.log()"},
                                                                  {"Mish", "F.mish({})"},
                                                                  {"Mul", "{} * {}"},
                                                                  {"Neg", "-{}"},
                                                                  {"Not", "~{}"},
                                                                  {"Or", "{} | {}"},
                                                                  {"Reciprocal", "{}.reciprocal()"},
                                                                  {"Relu", "F.relu({})"},
                                                                  {"Round", "{}.round()"},
                                                                  {"Sign", "{}.sign()"},
                                                                  {"Sin", "{}.sin()"},
                                                                  {"Sinh", "{}.sinh()"},
                                                                  {"Softplus", "F.softplus({})"},
                                                                  {"Softsign", "F.softsign({})"},
                                                                  {"Sqrt", "{}.sqrt()"},
                                                                  {"Sub", "{} - {}"},
                                                                  {"Tan", "{}.tan()"},
                                                                  {"Tanh", "{}.tanh()"},
                                                                  {"Xor", "{} ^ {}"}});

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

void sigmoid(const Call& op) {
  const Node* reader = op.scribe.only_reader(op.output());
  if (reader == nullptr || reader->op != "Mul" || !std::ranges::contains(reader->inputs, op.input(0)))
    return op.give(method(op.x(), "sigmoid"));
  op.scribe.absorb(*reader);
  op.give(call("F.silu", {op.x()}), reader->outputs[0]);
}

CallRule with_alpha(std::string_view name, std::string_view function, std::string_view usual) {
  return {name, [=](const Call& op) {
            const Code alpha = literal(op.real("alpha"));
            op.give(call(function, {op.x(), alpha == usual ? "" : alpha}));
          }};
}

void divide(const Call& op) {
  op.give(is_float(op.output().dtype()) ? fill("{} / {}", op.operands())
                                        : call("torch.div", {op.x(), op.operands()[1], R"(rounding_mode="trunc")"}));
}

void raise_to_power(const Call& op) {
  const bool has_plain_exponent =
      is_float(op.input(0).dtype()) && op.input(1).known() != nullptr && op.input(1).known()->count() == 1;
  const Code power = fill("{} ** {}", {op.x(), op.operands()[1]});
  op.give(has_plain_exponent || op.input(0).dtype() == op.input(1).dtype()
              ? power
              : method(power, "to", {torch_type(op.output().dtype())}));
}

void take_extreme(const Call& op) {
  const bool is_largest = op.node().op == "Max";
  const Codes operands = op.operands();
  Code result;
  for (const auto [k, operand] : std::views::enumerate(operands))
    if (operand == op.x(k))
      result = result.empty() ? operand : call(is_largest ? "torch.maximum" : "torch.minimum", {result, operand});
  for (const auto [k, operand] : std::views::enumerate(operands))
    if (operand != op.x(k)) result = method(result, "clamp", {keyword(is_largest ? "min" : "max", operand)});
  op.give(result);
}

void clip(const Call& op) {
  const auto bound = [&](int64_t k) {
    return op.input(k) && op.scribe.numbers_of(op.input(k)) ? op.number(k) : op.x(k);
  };
  const Code low = bound(1), high = bound(2);
  if (low == "0.0" && high == "6.0") return op.give(call("F.relu6", {op.x()}));
  // PyTorch takes two numbers or two tensors.
  if (op.input(1) && op.input(2) && (low == op.x(1)) == (high == op.x(2)))
    return op.give(method(op.x(), "clamp", {low, high}));
  const Code raised = op.input(1) ? method(op.x(), "clamp", {keyword("min", low)}) : op.x();
  op.give(op.input(2) ? method(raised, "clamp", {keyword("max", high)}) : raised);
}

void hard_sigmoid(const Call& op) {
  const double alpha = op.real("alpha"), beta = op.real("beta");
  if (is_near(alpha, 1.0 / 6) && beta == 0.5) return op.give(call("F.hardsigmoid", {op.x()}));
  op.give(fill("({} * {} + {}).clamp(0, 1)", {literal(alpha), op.x(), literal(beta)}));
}

void cast(const Call& op) {
  static const std::map<DType, std::string_view> methods = {{DType::float32, "float"}, {DType::float64, "double"},
                                                            {DType::float16, "half"},  {DType::int64, "long"},
                                                            {DType::int32, "int"},     {DType::boolean, "bool"}};
  require(!op.input(0).is_weight(), "a cast of a weight");
  const DType dtype = op.output().dtype();
  op.give(methods.contains(dtype) ? method(op.x(), methods.at(dtype)) : method(op.x(), "to", {torch_type(dtype)}));
}

void draw(const Call& op) {
  const std::string& name = op.node().op;
  const bool is_normal = name.starts_with("RandomNormal");
  const Code shape = name.ends_with("Like") ? fill("{}.shape", {op.x()}) : tuple(numerals(op.integers("shape")));
  op.give(method(call("torch.empty", {shape, op.like_result(DType::float32)}), is_normal ? "normal_" : "uniform_",
                 {literal(op.real(is_normal ? "mean" : "low")), literal(op.real(is_normal ? "scale" : "high"))}));
}

}  // namespace

CallRules elementwise() {
  const CallRules others = {
      {"Bernoulli",
       [](const Call& op) { op.give(method(method(op.x(), "bernoulli"), "to", {torch_type(op.output().dtype())})); }},
      {"BitShift",
       [](const Call& op) {
         op.give(fill(op.text("direction") == "LEFT" ? "{} << {}" : "{} >> {}", {op.x(), op.operands()[1]}));
       }},
      {"Cast", cast},
      with_alpha("Celu", "F.celu", "1.0"),
      {"Clip", clip},
      {"Div", divide},
      with_alpha("Elu", "F.elu", "1.0"),
      {"Gelu",
       [](const Call& op) {
         op.give(call("F.gelu", {op.x(), op.text("approximate") == "tanh" ? R"(approximate="tanh")" : ""}));
       }},
      {"HardSigmoid", hard_sigmoid},
      {"Identity", [](const Call& op) { op.give(op.x()); }},
      {"IsInf",
       [](const Call& op) {
         require(op.flag("detect_positive") && op.flag("detect_negative"), "IsInf of one sign");
         op.give(method(op.x(), "isinf"));
       }},
      with_alpha("LeakyRelu", "F.leaky_relu", "0.01"),
      {"Max", take_extreme},
      {"Min", take_extreme},
      {"Mod",
       [](const Call& op) { op.give(fill(op.flag("fmod") ? "{}.fmod({})" : "{} % {}", {op.x(), op.operands()[1]})); }},
      {"Pow", raise_to_power},
      {"RandomNormal", draw},
      {"RandomNormalLike", draw},
      {"RandomUniform", draw},
      {"RandomUniformLike", draw},
      {"Selu",
       [](const Call& op) {
         require(is_near(op.real("alpha"), 1.6732632) && is_near(op.real("gamma"), 1.050701),
                 "Selu with constants of its own");
         op.give(call("F.selu", {op.x()}));
       }},
      {"Sigmoid", sigmoid},
      {"Swish",
       [](const Call& op) {
         require(op.real("alpha") == 1, "Swish with a factor");
         op.give(call("F.silu", {op.x()}));
       }},
      {"ThresholdedRelu",
       [](const Call& op) { op.give(call("F.threshold", {op.x(), literal(op.real("alpha")), "0"})); }},
      {"Where", [](const Call& op) { op.give(call("torch.where", concat({op.x()}, op.operands(1)))); }},
  };
  return concat(mapped(patterns, [](const auto& row) { return spelled(row.first, row.second); }), others);
}

}  // namespace nncv::torch
