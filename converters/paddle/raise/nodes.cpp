// Applies a core node's rule, and then those of the core ops that it leans on.
#include "converters/paddle/raise/raiser.h"
#include "reference/reference.h"

namespace nncv::paddle {
namespace {

using Nodes = std::vector<Node>;

const RaiserRule& rule_for(const std::string& op) {
  static const auto table = [] {
    using namespace rules;
    std::map<std::string, RaiserRule> by_op;
    for (const auto family : {control_flow, detection, elementwise, indexing, layers, layout, quantization,
                              random_numbers, recurrent, reduction, resampling, windows})
      for (const RaiserRule& rule : family()) by_op.emplace(rule.op, rule);
    return by_op;
  }();
  require(table.contains(op), "there is no " + op);
  return table.at(op);
}

// Most of Paddle's CPU kernels start at 32 bits.
bool needs_widening(const Node& node, int64_t k) {
  constexpr std::array take_all{
      "And", "Cast", "DequantizeLinear", "QuantizeLinear", "Identity", "If", "Loop", "Not", "Or", "Scan", "Xor"};
  const Value x = node.input(k);
  if (!x || bits_of(x.dtype()) >= 32 || has_trait(node, Trait::reshapes) || std::ranges::contains(take_all, node.op))
    return false;
  const bool is_mask = (node.op == "Where" && k == 0) || (node.op == "Compress" && k == 1);
  return !is_mask && (x.dtype() != DType::boolean || !has_trait(node, Trait::reads_shape_only));
}

Values apply_rule(Raiser& op) {
  const Node& node = op.node();
  const RaiserRule& rule = rule_for(node.op);
  const Values inputs = mapped(iota(0, std::ssize(node.inputs)), [&](int64_t k) {
    const Value x = op.input(k);
    return needs_widening(node, k) ? op.cast(x, is_float(x.dtype()) ? DType::float32 : DType::int32) : x;
  });
  return inputs == node.inputs ? rule.apply(op) : op.widened_to(inputs);
}

bool is_known(const Value& value) { return !value || value.known() != nullptr; }

// The one number that a constant repeats, unless it is better kept as a weight.
std::optional<double> repeated_element(const Value& value) {
  const Tensor& tensor = *value.known();
  if (tensor.count() == 0) return 0;
  if (tensor.count() > 1 && (tensor.count() > Value::small || !value.name().empty())) return std::nullopt;
  const double element = tensor.reals()[0];
  const bool is_exact = is_float(tensor.dtype()) || std::abs(element) < 1e15;
  if (is_exact && Tensor::scalar(tensor.dtype(), element).broadcast(tensor.extents()) == tensor) return element;
  return std::nullopt;
}

void replace(Node& node, const Value& from, const Value& to) {
  std::ranges::replace(node.inputs, from, to);
  std::ranges::replace(node.outputs, from, to);
}

void append_with_constants(Node node, Nodes& nodes) {
  for (const Value& input : Values(node.inputs)) {
    if (input.known() == nullptr) continue;
    // Paddle's passes look for a quantizing op's scale among the parameters.
    if (const auto element = node.op.ends_with("quantize_linear") ? std::nullopt : repeated_element(input)) {
      const Value filled("", type_of(*input.known()));
      nodes.push_back(filling_node(filled, *element));
      replace(node, input, filled);
    } else if (input.dtype() == DType::boolean) {
      // Paddle Lite loads no parameter of this type.
      const Value truths("", type_of(*input.known()));
      nodes.push_back(make_node("cast", {constant(input.known()->cast(DType::int32))}, {truths},
                                {{"in_dtype", DType::int32}, {"out_dtype", DType::boolean}}));
      replace(node, input, truths);
    } else if (!input.is_weight()) {
      replace(node, input, constant(*input.known()));
    }
  }
  nodes.push_back(std::move(node));
}

// The op that makes a result is made to write the core node's output instead.
void deliver(const Value& result, const Value& output, const Values& taken, Nodes& nodes) {
  const auto writes = [&](const Node& node) { return std::ranges::contains(node.outputs, result); };
  if (std::ranges::contains(taken, result) || std::ranges::none_of(nodes, writes))
    return append_with_constants(make_node("assign", {result}, {output}), nodes);
  for (Node& node : nodes) replace(node, result, output);
}

}  // namespace

void check_type(const Value& value) {
  using enum DType;
  constexpr std::array held = {boolean, int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64};
  if (!value.type().is_tensor() || !std::ranges::contains(held, value.dtype()))
    fail(code::unsupported, "writing values of {} for Paddle is not supported", value.type().dtype_text());
}

Nodes raise_node(const Node& node) {
  if (is_settled(node)) return {};
  for (const Value& value : concat(node.inputs, node.outputs))
    if (value) check_type(value);
  Builder builder(reference::evaluate);
  Raiser op(builder, node);
  Values results = apply_rule(op);

  Nodes nodes;
  for (const Node& step : op.take_steps()) {
    if (step.dialect != core_dialect) {
      append_with_constants(step, nodes);
      continue;
    }
    fold_step(step);
    std::ranges::move(raise_node(step), std::back_inserter(nodes));
  }
  for (size_t k = 0; k < node.outputs.size(); ++k) {
    if (is_known(node.outputs[k])) continue;
    const Value result = results.at(k);
    deliver(result, node.outputs[k], node.outputs, nodes);
    std::ranges::replace(results, result, node.outputs[k]);
  }
  for (Node& step : nodes) step.origin = node.origin;
  return nodes;
}

}  // namespace nncv::paddle
