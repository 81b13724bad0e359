// Ops that run blocks, in the forms that blocks.h gives them.
#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

const Graph& block(const Lowering& op, size_t k) {
  op.ignore({"sub_block"});
  if (k >= op.node().subgraphs.size()) fail(code::wrong_arity, "the op lacks its block");
  return *op.node().subgraphs[k].graph;
}

Value truth_of(Emitter& op, const Value& x) { return only_element(op, op.cast(x, DType::boolean)); }

void branch(Lowering& op) {
  if (op.has("sub_block") && !op.flag("is_scalar_condition", false))
    fail(code::unsupported, "a block that runs when its inputs are not empty is not supported");
  const Value condition = truth_of(op, op.input("Cond"));
  const Graph &taken = block(op, 0), &other = block(op, 1);
  if (condition.known() != nullptr)
    return op.set_outputs(op.inline_graph(condition.known()->integer() != 0 ? taken : other, {}));
  if (op.output_count() == 0) return;
  op.set_outputs(op.emit_many(op.output_count(), "If", {condition}, {},
                              {op.body("then_branch", taken), op.body("else_branch", other)}));
}

// Python's translator starts a variable that only the loop sets with a float of no meaning.
Value initial_value(Lowering& op, const Value& given, const Value& variable, const Values& needed) {
  const Type& declared = variable.type();
  if (std::ranges::contains(needed, variable) || !given.type().is_tensor() || !declared.shape) return given;
  if (given.dtype() == declared.dtype && given.has_shape() && given.rank() == variable.rank()) return given;
  return placeholder(op, declared);
}

void loop(Lowering& op) {
  Graph graph = block(op, 0);
  Values state = op.inputs("X");
  if (state.size() != graph.inputs.size() || graph.outputs.size() != state.size() + 1)
    fail(code::wrong_arity, "the loop has {} values, but its block takes {} and gives {}", state.size(),
         graph.inputs.size(), graph.outputs.size());
  if (state.empty()) return;
  const Values variables = std::exchange(graph.inputs, {}), needed = needed_by(graph);
  for (size_t k = 0; k < state.size(); ++k) state[k] = initial_value(op, state[k], variables[k], needed);

  // Core's body also takes the round and the condition, and gives the condition with no axes.
  graph.inputs = concat({Value("", {}), Value("", {})}, variables);
  Node& reshape =
      graph.nodes.emplace_back(op.node().dialect, "reshape2", Values{}, Values{}, Attributes{{"shape", Ints{}}});
  reshape.origin = op.node().origin;
  add_input(reshape, "X", {std::exchange(graph.outputs[0], Value("", {}))});
  add_output(reshape, "Out", {graph.outputs[0]});
  const Values inputs = concat({Value(), truth_of(op, op.input("Condition"))}, state);
  op.set_outputs(op.emit_many(std::ssize(state), "Loop", inputs, {}, {op.body("body", graph)}));
}

Value chosen(Emitter& op, const Value& index, const Values& choices) {
  if (choices.size() == 1) return choices[0];
  const Body last = op.body("then_branch", [&](Emitter&, const Values&) { return Values{choices.back()}; });
  const Body earlier = op.body("else_branch", [&](Emitter& inner, const Values&) {
    return Values{chosen(inner, index, first(choices, std::ssize(choices) - 1))};
  });
  return op.emit_many(1, "If", {op.binary("Equal", index, std::ssize(choices) - 1.0)}, {}, {last, earlier})[0];
}

void select_input(Lowering& op) {
  if (op.inputs("X").empty()) fail(code::wrong_arity, "there is nothing to select");
  op.set_output("Out", chosen(op, only_element(op, op.input("Mask")), op.inputs("X")));
}

Values named(const Values& values, const Texts& names) {
  return mapped(names, [&](const std::string& name) {
    const auto found = std::ranges::find(values, name, &Value::name);
    return found == values.end() ? Value(name, {}) : *found;
  });
}

// The block has variables of its own for one step of the inputs and outputs, under the same names.
void static_rnn(Lowering& op) {
  op.ignore({"has_states", "is_train"});
  Graph graph = block(op, 0);
  const Node& node = op.node();
  const Texts steps = mapped(in_slot(node.inputs, node.input_slots, "inputs"), &Value::name);
  const Texts results = mapped(op.declared("outputs"), &Value::name), states = op.texts("states");
  graph.inputs = named(needed_by(graph), concat(op.texts("ex_states"), steps));
  graph.outputs = named(written_by(graph), concat(states, results));
  const int64_t direction = op.flag("reverse", false) ? 1 : 0;
  const Attributes attributes = {{"num_scan_inputs", steps.size()},
                                 {"scan_input_directions", Ints(steps.size(), direction)},
                                 {"scan_output_directions", Ints(results.size(), direction)}};
  const Values inputs = concat(op.inputs("initial_states"), op.inputs("inputs"));
  op.set_outputs("outputs",
                 drop(op.emit_many(std::ssize(graph.outputs), "Scan", inputs, attributes, {op.body("body", graph)}),
                      std::ssize(states)));
}

void undefined(Lowering& op) {
  for (const Value& variable : op.declared("Out")) op.set_output("Out", placeholder(op, variable.type()));
}

}  // namespace

Definitions control_flow() {
  return {
      {"if", "Cond", branch},
      {"recurrent", "inputs initial_states parameters -> outputs", static_rnn},
      {"select_input", "Mask X", select_input},
      {"undefined", "", undefined},
      {"while", "Condition X", loop},
  };
}

}  // namespace nncv::paddle
