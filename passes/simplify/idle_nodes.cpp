#include "graph/ops/properties.h"
#include "passes/simplify/rules.h"

namespace nncv::simplifying {
namespace {

bool holds_only(const Value& value, double number) {
  if (value.known() == nullptr || value.known()->count() > Value::small || kind_of(value.dtype()) == Kind::complex ||
      value.dtype() == DType::string)
    return false;
  return std::ranges::all_of(value.known()->reals(), [&](double element) { return element == number; });
}

/// An op that gives back its other operand if one holds only this number.
struct Neutral {
  std::string_view op;
  double number;
  bool commutes;
};

constexpr auto neutrals = std::to_array<Neutral>({
    {"Add", 0, true},
    {"And", 1, true},
    {"Div", 1, false},
    {"Mul", 1, true},
    {"Or", 0, true},
    {"Pow", 1, false},
    {"Sub", 0, false},
});

/// The input that a node gives back, provided that it has the result's type and shape.
Value likely_result(const Node& node) {
  Value x = node.input(0);
  if (const auto* row = std::ranges::find(neutrals, node.op, &Neutral::op); row != neutrals.end()) {
    if (holds_only(node.inputs[1], row->number)) return x;
    return row->commutes && holds_only(x, row->number) ? node.inputs[1] : Value();
  }
  if (node.op == "Where") return holds_only(x, 1) ? node.inputs[1] : holds_only(x, 0) ? node.inputs[2] : Value();
  if (node.op == "Concat")
    return *std::ranges::max_element(node.inputs, {},
                                     [&](const Value& part) { return part.type() == node.outputs[0].type(); });

  bool is_idle = has_trait(node, Trait::reshapes) || node.op == "Cast" || node.op == "Expand" || node.op == "Tile" ||
                 node.op == "Split";
  if (node.op == "Transpose") is_idle = std::ranges::is_sorted(AttributeReader(node.attributes).integers("perm"));
  if (node.op == "Slice") is_idle = !node.input(4) || holds_only(node.inputs[4], 1);
  if (node.op == "Pad") is_idle = holds_only(node.inputs[1], 0);
  return is_idle ? x : Value();
}

bool is_zeros(Value value, const Matcher& graph) {
  for (const Node* node = graph.writer(value); node != nullptr; node = graph.writer(value)) {
    if (node->op == "ConstantOfShape") {
      const Attribute* filler = find_attribute(node->attributes, "value");
      return filler == nullptr || filler->as<Tensor>().real() == 0;
    }
    if (node->op != "Slice" && node->op != "Expand" && !has_trait(*node, Trait::reshapes)) return false;
    value = node->inputs[0];
  }
  return holds_only(value, 0);
}

}  // namespace

bool skip_idle_node(Lowering& op, const Matcher& /*graph*/) {
  const Node& node = op.node();
  if (node.outputs.size() != 1 || !node.outputs[0] || !node.outputs[0].has_shape()) return false;
  const Value same = likely_result(node);
  if (!same || same.type() != node.outputs[0].type()) return false;
  op.set_output(0, op.translated(same));
  return true;
}

bool drop_zero_states(Lowering& op, const Matcher& graph) {
  const Node& node = op.node();
  if (!has_trait(node, Trait::recurs)) return false;
  Values inputs = op.inputs();
  for (const int64_t state : {5, 6})
    if (node.input(state) && is_zeros(node.inputs[state], graph)) inputs[state] = {};
  op.become(node.op, inputs);
  return true;
}

}  // namespace nncv::simplifying
