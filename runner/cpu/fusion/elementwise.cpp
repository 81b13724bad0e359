// The element-wise ops on float32, as formulas.
#include <cmath>
#include <numbers>

#include "runner/cpu/fusion/chain.h"
#include "runner/cpu/runtime/blocks.h"

namespace nncv::cpu {
namespace {

using vector::Operation;

struct Operands : AttributeReader {
  const std::vector<std::optional<Term>>& inputs;
  Term x = *inputs[0];

  [[nodiscard]] Term input(size_t k, double absent) const {
    return k < inputs.size() && inputs[k] ? *inputs[k] : absent;
  }
};

template <Operation operation>
Term unary(const Operands& in) {
  return apply(operation, in.x);
}

template <Operation operation>
Term binary(const Operands& in) {
  return apply(operation, in.x, in.input(1, 0));
}

// An op that takes any number of inputs takes one too.
template <Operation operation>
Term extreme(const Operands& in) {
  return apply(operation, in.x, in.inputs.size() > 1 ? *in.inputs[1] : in.x);
}

template <float (*function)(float)>
Term by_element(const Operands& in) {
  return apply([](float x, float) { return function(x); }, in.x);
}

Term unit_clip(const Term& x) { return min(max(x, 0), 1); }

Term power(const Operands& in) {
  const vector::Source exponent = in.inputs[1]->source;
  if (exponent.index < 0 && exponent.constant == 2) return in.x * in.x;
  if (exponent.index < 0 && exponent.constant == 3) return in.x * in.x * in.x;
  if (exponent.index < 0 && exponent.constant == 0.75F) {
    const Term root = apply(Operation::sqrt, in.x);
    return root * apply(Operation::sqrt, root);
  }
  return apply(Operation::power, in.x, *in.inputs[1]);
}

Term mish(const Operands& in) {
  const Term power = apply(Operation::exp, min(in.x, 20)), excess = power * (power + 2);
  return in.x * (excess / (excess + 2));
}

Term gelu(const Operands& in) {
  const Term& x = in.x;
  if (in.text("approximate") != "tanh") return apply(Operation::gelu, x);
  return (tanh(((x * x * 0.044715) + 1) * x * std::sqrt(2 / std::numbers::pi)) + 1) * 0.5 * x;
}

const std::map<std::string_view, Term (*)(const Operands&)> formulas = {
    {"Add", binary<Operation::add>},
    {"Sub", binary<Operation::subtract>},
    {"Mul", binary<Operation::multiply>},
    {"Div", binary<Operation::divide>},
    {"Max", extreme<Operation::maximum>},
    {"Min", extreme<Operation::minimum>},
    {"Pow", power},

    {"Abs", unary<Operation::abs>},
    {"Erf", unary<Operation::erf>},
    {"Exp", unary<Operation::exp>},
    {"Round", unary<Operation::round>},
    {"Sqrt", unary<Operation::sqrt>},
    {"Tanh", unary<Operation::tanh>},
    {"Neg", [](const Operands& in) { return in.x * -1; }},
    {"Reciprocal", [](const Operands& in) { return 1 / in.x; }},
    {"Ceil", unary<Operation::ceil>},
    {"Cos", unary<Operation::cos>},
    {"Floor", unary<Operation::floor>},
    {"Log", unary<Operation::log>},
    {"Sin", unary<Operation::sin>},

    {"Sign", unary<Operation::sign>},
    {"Softplus", unary<Operation::softplus>},
    {"Atan", by_element<std::atan>},
    {"Tan", by_element<std::tan>},
    {"Clip", [](const Operands& in) { return min(max(in.x, in.input(1, -HUGE_VAL)), in.input(2, HUGE_VAL)); }},
    {"Elu", [](const Operands& in) { return apply(Operation::elu, in.x, in.real("alpha")); }},
    {"Gelu", gelu},
    {"HardSigmoid", [](const Operands& in) { return unit_clip((in.x * in.real("alpha")) + in.real("beta")); }},
    {"HardSwish", unary<Operation::hard_swish>},
    {"LeakyRelu", [](const Operands& in) { return apply(Operation::leak, in.x, in.real("alpha")); }},
    {"Mish", mish},
    {"PRelu", binary<Operation::leak>},
    {"Relu", [](const Operands& in) { return max(in.x, 0); }},
    {"Selu", [](const Operands& in) { return apply(Operation::elu, in.x, in.real("alpha")) * in.real("gamma"); }},
    {"Sigmoid", unary<Operation::sigmoid>},
    {"Softsign", [](const Operands& in) { return in.x / (apply(Operation::abs, in.x) + 1); }},
    {"Swish",
     [](const Operands& in) { return in.x * sigmoid(in.real("alpha") == 1 ? in.x : in.x * in.real("alpha")); }},
};

bool compile_chain(Compiler& compiler, const Node& node) {
  if (!is_elementwise(node)) return false;
  const Chain chain = Chain::from(compiler, node);
  const Ints order = chain.operands.empty() ? row_major(chain.result.rank()) : prevailing_order(chain.operands);
  const View y = compiler.output(chain.result, order,
                                 [&](const View& room) { return order.empty() || room.strides[order.back()] == 1; });
  add_formula(compiler, chain.instructions, chain.operands, y);
  return true;
}

}  // namespace

bool is_elementwise(const Node& node) {
  const auto is_float_or_number = [](const Value& input) {
    return input.dtype() == DType::float32 || (input.known() != nullptr && input.known()->count() == 1);
  };
  return formulas.contains(node.op) && node.outputs[0].dtype() == DType::float32 &&
         (node.inputs.size() <= 2 || node.op == "Clip") && std::ranges::all_of(node.reads(), is_float_or_number);
}

Term term_of(const Node& node, const std::vector<std::optional<Term>>& inputs) {
  return formulas.at(node.op)({AttributeReader(node.attributes), inputs});
}

Kernels elementwise() {
  return mapped(formulas, [](const auto& entry) { return Kernel{entry.first, compile_chain}; });
}

}  // namespace nncv::cpu
