// Element-wise ops as the steps of a chain.
#include <cmath>

#include "graph/build/emitter.h"
#include "passes/channels.h"
#include "runner/cuda/chains.h"

namespace nncv::cuda {
namespace {

/// An op that is one step. Its second operand is its other input, or else an attribute or a constant.
struct Simple {
  Function function;
  Texts attributes = {};
  float constant = 0;
  bool is_swapped = false;
};

const std::map<std::string_view, Simple>& simple_ops() {
  using enum Function;
  static const std::map<std::string_view, Simple> table = {
      {"Abs", {magnitude}},
      {"Acos", {acos}},
      {"Acosh", {acosh}},
      {"Add", {add}},
      {"And", {minimum}},
      {"Asin", {asin}},
      {"Asinh", {asinh}},
      {"Atan", {atan}},
      {"Atanh", {atanh}},
      {"Ceil", {ceil}},
      {"Celu", {celu, {"alpha"}}},
      {"Cos", {cos}},
      {"Cosh", {cosh}},
      {"Div", {divide}},
      {"Elu", {elu, {"alpha"}}},
      {"Equal", {equal}},
      {"Erf", {erf}},
      {"Exp", {exp}},
      {"Floor", {floor}},
      {"Greater", {.function = less, .is_swapped = true}},
      {"GreaterOrEqual", {.function = less_or_equal, .is_swapped = true}},
      {"HardSigmoid", {hard_sigmoid, {"alpha", "beta"}}},
      {"HardSwish", {hard_swish}},
      {"IsInf", {is_infinite, {"detect_positive", "detect_negative"}}},
      {"IsNaN", {is_nan}},
      {"LeakyRelu", {leaky, {"alpha"}}},
      {"Less", {less}},
      {"LessOrEqual", {less_or_equal}},
      {"Log", {log}},
      {"Max", {maximum}},
      {"Min", {minimum}},
      {"Mish", {mish}},
      {"Mul", {multiply}},
      {"Neg", {.function = multiply, .constant = -1}},
      {"Not", {.function = equal, .constant = 0}},
      {"Or", {maximum}},
      {"Pow", {power}},
      {"PRelu", {leaky}},
      {"Reciprocal", {.function = divide, .constant = 1, .is_swapped = true}},
      {"Relu", {.function = maximum, .constant = 0}},
      {"Round", {round}},
      {"Selu", {selu, {"alpha", "gamma"}}},
      {"Shrink", {shrink, {"bias", "lambd"}}},
      {"Sigmoid", {sigmoid}},
      {"Sign", {sign}},
      {"Sin", {sin}},
      {"Sinh", {sinh}},
      {"Softplus", {softplus}},
      {"Softsign", {softsign}},
      {"Sqrt", {sqrt}},
      {"Sub", {subtract}},
      {"Swish", {swish, {"alpha"}}},
      {"Tan", {tan}},
      {"Tanh", {tanh}},
      {"ThresholdedRelu", {threshold, {"alpha"}}},
      {"Xor", {differ}},
  };
  return table;
}

Links simple_links(const Node& node, int64_t input) {
  const Simple& simple = simple_ops().at(node.op);
  Reals numbers =
      mapped(simple.attributes, [&](const auto& name) { return AttributeReader(node.attributes).real(name); });
  numbers.resize(2, simple.constant);
  const auto link = [&](const Value& operand) {
    return Link{simple.function, operand, static_cast<float>(numbers[0]), static_cast<float>(numbers[1]),
                simple.is_swapped != (input > 0)};
  };
  const bool is_unary = node.inputs.size() == 1 && node.op != "Max" && node.op != "Min";
  return is_unary ? Links{link({})} : mapped(erased(node.inputs, input), link);
}

Links clip_links(const Node& node) {
  Links links;
  if (node.input(1)) links.emplace_back(Function::maximum, node.inputs[1]);
  if (node.input(2)) links.emplace_back(Function::minimum, node.inputs[2]);
  return links;
}

Links batch_normalization_links(const Node& node) {
  const Ints extents = concat(node.inputs[1].extents(), Ints(node.inputs[0].rank() - 2, 1));
  const auto column = [&](const Reals& values) { return constant(Tensor::of(DType::float32, extents, values)); };
  return {{Function::subtract, column(node.inputs[3].known()->reals())},
          {Function::multiply, column(normalizing_scales(node))},
          {Function::add, column(node.inputs[2].known()->reals())}};
}

/// The order of the input that the result is best laid out like, so that neighbours are read and written together.
Ints order_for(Compiler& compiler, const Node& node) {
  for (const Value& input : node.reads())
    if (!input.is_weight() && input.extents() == node.outputs[0].extents()) return compiler.view(input).order();
  return row_major(node.outputs[0].rank());
}

void add_chain(Compiler& compiler, const Node& node, const Value& first, const Tail& tail) {
  const View x = compiler.view(first), y = compiler.allocate(tail.result, order_for(compiler, node), x);
  launch_map(compiler, x, y, tail.links);
  tail.settle(compiler, y);
}

void map(Compiler& compiler, const Node& node) {
  const int64_t input = node.inputs[0].is_weight() && links_of(node, 1) ? 1 : 0;
  add_chain(compiler, node, node.inputs[input], Tail::of(compiler, node.outputs[0], *links_of(node, input)));
}

void choose(Compiler& compiler, const Node& node) {
  const Links own = {{.function = Function::take, .operand = node.inputs[2], .saves = true},
                     {.function = Function::select, .operand = node.inputs[0]}};
  add_chain(compiler, node, node.inputs[1], Tail::of(compiler, node.outputs[0], own));
}

// A chain goes on in float32, so a cast to anything else must end it.
void cast(Compiler& compiler, const Node& node) {
  const Value& y = node.outputs[0];
  add_chain(compiler, node, node.inputs[0], y.dtype() == DType::float32 ? Tail::of(compiler, y) : Tail{{}, y});
}

bool is_simple(const Node& node) {
  return node.inputs.size() <= most_steps &&
         (is_float(node.inputs[0].dtype()) || takes_integers(simple_ops().at(node.op).function));
}

bool normalizes_by_constants(const Node& node) {
  return has_constant_operands(node) && !AttributeReader(node.attributes).flag("training_mode");
}

}  // namespace

std::optional<Links> links_of(const Node& node, int64_t input) {
  if (simple_ops().contains(node.op))
    return input < std::ssize(node.inputs) ? std::optional(simple_links(node, input)) : std::nullopt;
  if (input != 0) return std::nullopt;
  if (node.op == "Clip") return clip_links(node);
  if (node.op == "BatchNormalization") return batch_normalization_links(node);
  if (node.op != "Gelu") return std::nullopt;
  return Links{{AttributeReader(node.attributes).text("approximate") == "tanh" ? Function::tanh_gelu : Function::gelu}};
}

OpRules elementwise() {
  const auto always = [](const Node&) { return true; };
  OpRules rules = {
      {"BatchNormalization", map, normalizes_by_constants},
      {"Cast", cast, always},
      {"Clip", map, always},
      {"Gelu", map, always},
      {"Where", choose, always},
  };
  for (const auto& [op, simple] : simple_ops()) rules.emplace_back(op, map, is_simple);
  return rules;
}

}  // namespace nncv::cuda
