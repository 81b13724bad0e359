// Branches and loops, and sequences as lists.
#include "converters/torch/raise/scribe.h"

namespace nncv::torch {
namespace {

Code named(int64_t variable) { return mark(Mark::variable, variable); }

Code condition_of(Scribe& scribe, const Value& value) {
  const auto numbers = scribe.numbers_of(value);
  return numbers ? numbers->front() : scribe.tensor_of(value);
}

/// All at once, since one may be made from another.
void assign(Scribe& scribe, const Ints& targets, const Codes& sources) {
  scribe.add_line(targets, sources.empty() ? "pass" : joined(sources));
}

Codes tensors_of(Scribe& scribe, const Values& values) {
  return mapped(values, [&](const Value& value) { return scribe.tensor_of(value); });
}

void branch(const Call& op) {
  Scribe& scribe = op.scribe;
  if (scribe.is_trial()) return;
  const Ints results = mapped(
      op.node().outputs, [&](const Value& result) { return result ? scribe.declare(result) : scribe.declare(Type()); });
  const auto add = [&](const Code& header, const Graph& graph) {
    scribe.add_line({}, header);
    scribe.add_body([&] {
      scribe.write(graph);
      assign(scribe, results, tensors_of(scribe, graph.outputs));
    });
  };
  add(fmt::format("if {}:", condition_of(scribe, op.input(0))), op.node().subgraph("then_branch"));
  add("else:", op.node().subgraph("else_branch"));
}

Code empty_like(const Value& value) {
  const Codes sizes = mapped(value.type().shape.value_or(Shape{0}),
                             [](const Dim& size) { return size.is_constant() ? size.text() : "0"; });
  return call("torch.empty",
              {tuple(sizes), keyword("dtype", torch_type(value.dtype()), "torch.float32"), "device=device"});
}

/// The variables of a Loop or a Scan: those that it carries, and a list for each result that it collects.
class Rounds {
 public:
  Rounds(const Call& op, const Values& initial, const Values& inner) : op_(op), scribe_(op.scribe) {
    for (const auto [start, own] : std::views::zip(initial, inner)) {
      const Code code = scribe_.tensor_of(start);
      scribe_.add_line({carried.emplace_back(scribe_.declare(own, "state"))}, code);
    }
    for (size_t k = initial.size(); k < op.node().outputs.size(); ++k)
      scribe_.add_line({lists_.emplace_back(scribe_.declare(Type(), "steps"))}, "[]");
  }

  /// `results` are the body's, without its condition. That and the counter are `others`.
  void end_round(const Values& results, const Ints& others = {}, const Codes& their_values = {}) const {
    for (const auto [list, step] : std::views::zip(lists_, drop(results, std::ssize(carried))))
      scribe_.add_line({list}, method(named(list), "append", {scribe_.tensor_of(step)}));
    if (!carried.empty() || !others.empty() || lists_.empty())
      assign(scribe_, concat(carried, others),
             concat(tensors_of(scribe_, first(results, std::ssize(carried))), their_values));
  }

  void give(const Ints& axes, const Ints& directions) const {
    for (const auto [k, variable] : std::views::enumerate(carried)) op_.give(named(variable), op_.output(k));
    for (const auto [k, list] : std::views::enumerate(lists_)) {
      const Code steps = named(list) + (k < std::ssize(directions) && directions[k] != 0 ? "[::-1]" : "");
      const int64_t axis = k < std::ssize(axes) ? axes[k] : 0;
      const Value result = op_.output(std::ssize(carried) + k);
      if (!result) continue;
      const Code stacked = call("torch.stack", {steps, keyword("dim", fmt::to_string(axis), "0")});
      const bool has_steps = result.has_shape() && result.dim(axis).is_constant() && result.dim(axis) != 0;
      op_.give(has_steps ? stacked : fill("{} if {} else {}", {stacked, named(list), empty_like(result)}), result);
    }
  }

  Ints carried;

 private:
  const Call& op_;
  Scribe& scribe_;
  Ints lists_;
};

void loop(const Call& op) {
  Scribe& scribe = op.scribe;
  if (scribe.is_trial()) return;
  const Graph& body = op.node().subgraph("body");
  const Rounds rounds(op, drop(op.node().inputs, 2), drop(body.inputs, 2));
  const auto is_true = [](const Value& value) { return value.known() != nullptr && value.known()->real() != 0; };
  const bool only_counts = op.input(0) && (!op.input(1) || is_true(op.input(1))) &&
                           (is_true(body.outputs[0]) || body.outputs[0] == body.inputs[1]);
  const int64_t step = scribe.declare(Type(), "step"), goes_on = scribe.declare(Type(), "goes_on");
  scribe.set_numbers(body.inputs[0], {named(step)});
  scribe.set_numbers(body.inputs[1], {only_counts ? "True" : named(goes_on)});

  if (!only_counts) scribe.add_line({goes_on}, op.input(1) ? condition_of(scribe, op.input(1)) : "True");
  if (op.input(0)) {
    scribe.add_line({step}, call("range", {op.number(0)}), true);
  } else {
    scribe.add_line({step}, "0");
    scribe.add_line({}, fmt::format("while {}:", named(goes_on)));
  }
  scribe.add_body([&] {
    if (op.input(0) && !only_counts) {
      scribe.add_line({}, fmt::format("if not {}:", named(goes_on)));
      scribe.add_body([&] { scribe.add_line({}, "break"); });
    }
    scribe.write(body);
    const int64_t others = only_counts ? 0 : (op.input(0) ? 1 : 2);
    rounds.end_round(drop(body.outputs, 1), first(Ints{goes_on, step}, others),
                     first(Codes{condition_of(scribe, body.outputs[0]), named(step) + " + 1"}, others));
  });
  rounds.give({}, {});
}

void scan(const Call& op) {
  Scribe& scribe = op.scribe;
  if (scribe.is_trial()) return;
  const Graph& body = op.node().subgraph("body");
  const int64_t count = op.integer("num_scan_inputs"), states = std::ssize(op.node().inputs) - count;
  const Rounds rounds(op, first(op.node().inputs, states), body.inputs);
  const Ints axes = op.integers("scan_input_axes", Ints(count)),
             directions = op.integers("scan_input_directions", Ints(count));
  const Codes sources = mapped(iota(0, count), [&](int64_t k) {
    return method(op.x(states + k), "unbind", {axes[k] == 0 ? "" : fmt::to_string(axes[k])}) +
           (directions[k] != 0 ? "[::-1]" : "");
  });
  const Ints items = mapped(drop(body.inputs, states), [&](const Value& item) { return scribe.declare(item, "item"); });
  scribe.add_line(items, count == 1 ? sources[0] : call("zip", concat(sources, {"strict=True"})), true);
  scribe.add_body([&] {
    scribe.write(body);
    rounds.end_round(body.outputs);
  });
  rounds.give(op.integers("scan_output_axes", {}), op.integers("scan_output_directions", {}));
}

void insert(const Call& op) {
  if (!op.input(2)) return op.give(fill("[*{}, {}]", {op.x(), op.x(1)}));
  op.give(fill("[*{}[:{}], {}, *{}[{}:]]", {op.x(), op.number(2), op.x(1), op.x(), op.number(2)}));
}

void erase(const Call& op) {
  if (!op.input(1)) return op.give(fill("{}[:-1]", {op.x()}));
  op.give(fill("{}[:{}] + {}[{}:][1:]", {op.x(), op.number(1), op.x(), op.number(1)}));
}

void split_to_list(const Call& op) {
  const Code axis = fmt::to_string(op.integer("axis"));
  if (!op.input(1) && !op.flag("keepdims")) return op.give(call("list", {method(op.x(), "unbind", {axis})}));
  op.give(call("list", {method(op.x(), "split", {op.input(1) ? method(op.x(1), "tolist") : "1", axis})}));
}

}  // namespace

CallRules control_flow() {
  return {
      {"ConcatFromSequence",
       [](const Call& op) {
         op.give(call(op.flag("new_axis") ? "torch.stack" : "torch.cat", {op.x(), fmt::to_string(op.integer("axis"))}));
       }},
      {"If", branch},
      {"Loop", loop},
      {"Scan", scan},
      {"SequenceAt", [](const Call& op) { op.give(fill("{}[{}]", {op.x(), op.number(1)})); }},
      {"SequenceConstruct", [](const Call& op) { op.give(list(tensors_of(op.scribe, op.node().inputs))); }},
      {"SequenceEmpty", [](const Call& op) { op.give("[]"); }},
      {"SequenceErase", erase},
      {"SequenceInsert", insert},
      {"SequenceLength", [](const Call& op) { op.give(fill("torch.tensor(len({}), device=device)", {op.x()})); }},
      {"SplitToSequence", split_to_list},
  };
}

}  // namespace nncv::torch
