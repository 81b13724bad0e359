#include "converters/tflite/raise/raiser.h"

#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "reference/reference.h"

namespace nncv::tflite {
namespace {

constexpr std::string_view carried_prefix = "tflite::";

const RaiserRule& rule_for(const std::string& op) {
  static const auto table = [] {
    std::map<std::string, RaiserRule> by_op;
    for (const auto family : {rules::control_flow, rules::detection, rules::elementwise, rules::indexing, rules::layout,
                              rules::products, rules::reduction, rules::windows})
      for (const RaiserRule& rule : family()) by_op.emplace(rule.op, rule);
    return by_op;
  }();
  require(table.contains(op), "there is no " + op);
  return table.at(op);
}

void expect_kernels_for(const Value& value) {
  const DType dtype = value.dtype();
  const bool is_held =
      is_float(dtype) ? dtype == DType::float32 || dtype == DType::float16 || dtype == DType::float64
                      : dtype == DType::boolean || (is_integer(dtype) && bits_of(dtype) >= 8 && dtype != DType::uint64);
  require(value.type().is_tensor() && is_held, fmt::format("there are no values of {}", value.type().dtype_text()));
}

bool is_always_empty(const Value& value) { return value && value.has_shape() && product(value.shape()) == 0; }

Values apply_rule(Raiser& op) {
  const Node& node = op.node();
  const RaiserRule& rule = rule_for(node.op);
  if (rule.types.empty()) return rule.apply(op);
  const int64_t first_datum = node.op == "Where" ? 1 : 0;
  const DType dtype = op.input(first_datum).dtype();
  op.require(node.op == "Concat" || (!is_always_empty(op.input(first_datum)) && !is_always_empty(op.output())),
             "of an empty tensor");
  if (std::ranges::contains(rule.types, dtype)) return rule.apply(op);
  const DType wide = is_float(dtype) ? DType::float32 : DType::int32;
  op.require(bits_of(dtype) < 32 && std::ranges::contains(rule.types, wide), fmt::format("for {}", dtype));
  Values inputs = node.inputs;
  for (Value& input :
       inputs | std::views::drop(first_datum) | std::views::take(node.op == "Compress" ? 1 : inputs.size()))
    if (input && input.dtype() == dtype) input = op.cast(input, wide);
  return op.widened_to(inputs);
}

/// What a node's rule writes and emits, and an Identity for each output.
std::vector<Node> steps_of(const Node& node) {
  for (const Value& value : concat(node.inputs, node.outputs))
    if (value) expect_kernels_for(value);
  Builder builder(reference::evaluate);
  Raiser op(builder, node);
  const Values results = apply_rule(op);
  std::vector<Node> steps = op.take_steps();
  for (const auto [result, own] : std::views::zip(results, node.outputs))
    if (own) steps.push_back({std::string(core_dialect), "Identity", {result}, {own}});
  for (Node& step : steps) step.origin = node.origin;
  return steps;
}

Node with_known_inputs_stored(Node node) {
  for (Value& input : node.inputs)
    if (input.known() != nullptr && !input.is_weight()) input = Value::weight(input.name(), *input.known());
  if (node.op.starts_with(carried_prefix)) node.op.erase(0, carried_prefix.size());
  return node;
}

}  // namespace

Node make_node(std::string op, Values inputs, Values outputs, Attributes attributes) {
  return {std::string(dialect), std::move(op), std::move(inputs), std::move(outputs), std::move(attributes)};
}

Value int32_list(const Ints& numbers) { return constant(Tensor::of(DType::int32, {std::ssize(numbers)}, numbers)); }

Value Raiser::give(const std::string& op, const Values& inputs, const Attributes& attributes) {
  Value result = write(op, inputs, attributes, output().type());
  if (const auto elements = output().elements()) result.set_elements(*elements);
  return result;
}

Value Raiser::write(const std::string& op, const Values& inputs, const Attributes& attributes, const Type& type) {
  Value result("", type);
  write(make_node(op, inputs, {result}, attributes));
  return result;
}

RaiserRule::RaiserRule(std::string name, Types taken, const std::function<Value(Raiser&)>& first)
    : op(std::move(name)), types(std::move(taken)), apply([first](Raiser& op) {
        op.require(!op.has_more_outputs(), "with several outputs");
        return Values{first(op)};
      }) {}

std::vector<Node> raise_node(const Node& node) {
  if (node.dialect == dialect) return {with_known_inputs_stored(node)};
  if (is_settled(node)) return {};
  if (node.op == "Identity") {
    expect_kernels_for(node.inputs[0]);
    return {with_known_inputs_stored(make_node(alias, node.inputs, node.outputs))};
  }
  std::vector<Node> nodes;
  for (const Node& step : steps_of(node)) {
    if (step.dialect == core_dialect && step.op != "Identity") fold_step(step);
    std::ranges::move(raise_node(step), std::back_inserter(nodes));
  }
  return nodes;
}

Graph with_layers_raised(Graph core) {
  const Texts layers = mapped(rules::windows(), &RaiserRule::op);
  change_each_graph(core, [&](Graph& graph) {
    for (const Node& node : std::exchange(graph.nodes, {})) {
      const bool is_layer = std::ranges::contains(layers, node.op) && !is_settled(node);
      for (Node& step : is_layer ? steps_of(node) : std::vector{node}) {
        if (step.dialect == dialect) step.op.insert(0, carried_prefix);
        graph.nodes.push_back(std::move(step));
      }
    }
  });
  return core;
}

}  // namespace nncv::tflite
