// Ops that run subgraphs.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

std::vector<Type> output_types(const Graph& graph, int64_t expected) {
  if (std::ssize(graph.outputs) != expected)
    fail(code::wrong_arity, "a subgraph gives {} outputs where {} are needed", graph.outputs.size(), expected);
  return mapped(graph.outputs, &Value::type);
}

void branch(Inference& in) {
  std::ignore = in.element(0);
  const std::vector<Type> taken = output_types(in.build("then_branch", {}), in.output_count());
  const std::vector<Type> other = output_types(in.build("else_branch", {}), in.output_count());
  for (int64_t k = 0; k < in.output_count(); ++k) in.set_type(k, merge(taken[k], other[k]));
}

// Widens a carried value's type until it covers what the body makes of it. A size that is open already stays the same
// unknown, which is what lets the widening end.
bool widen(Type& carried, const Type& next, std::set<std::string>& opened) {
  Type wider = merge(carried, next);
  for (size_t axis = 0; wider.shape && axis < wider.shape->size(); ++axis) {
    const Dim& before = (*carried.shape)[axis];
    Dim& after = (*wider.shape)[axis];
    if (opened.contains(before.key())) after = before;
    if (after != before) opened.insert(after.key());
  }
  return std::exchange(carried, wider) != wider;
}

/// Builds a body whose inputs from `first_input` on are fed by `count` of its outputs from `first_output` on.
/// Returns the outputs' types, those of the carried ones as they may be after any number of rounds.
std::vector<Type> build_until_stable(Inference& in, std::vector<Type> inputs, int64_t first_input, int64_t first_output,
                                     int64_t count) {
  std::set<std::string> opened;
  while (true) {
    std::vector<Type> outputs = output_types(in.build("body", inputs), first_output + in.output_count());
    bool changed = false;
    for (int64_t k = 0; k < count; ++k) {
      changed |= widen(inputs[first_input + k], outputs[first_output + k], opened);
      Type& result = outputs[first_output + k];
      result = result.with_shape(inputs[first_input + k].shape);
    }
    if (!changed) return drop(outputs, first_output);
  }
}

Type stacked(const Type& item, int64_t axis, const Dim& count) {
  if (!item.is_tensor()) fail(code::type_mismatch, "{} cannot be stacked over the rounds", item.dtype_text());
  if (!item.shape) return item;
  return item.with_shape(inserted(*item.shape, normalize_axis(axis, std::ssize(*item.shape) + 1), count));
}

// The number of rounds, if the condition cannot end the loop early.
Dim rounds_of(Inference& in) {
  const Graph& body = in.node().subgraph("body");
  const auto is_true = [](const Value& value) { return value.known() != nullptr && value.known()->integer() != 0; };
  const auto hands_on = [&](const Node& node) {
    return node.op == "Identity" && node.inputs[0] == body.inputs[1] && node.outputs[0] == body.outputs[0];
  };
  const bool stays =
      is_true(body.outputs[0]) || body.outputs[0] == body.inputs[1] || std::ranges::any_of(body.nodes, hands_on);
  if (!stays || (in.input(1) && !is_true(in.input(1)))) return Dim::unknown();
  if (!in.input(0))
    fail(code::bad_value, "the loop never ends: it has no number of rounds, and its condition stays true");
  return in.element(0).depends_on_data() ? Dim::unknown() : max(in.element(0), 0);
}

void check_next_condition(const Value& next) {
  if (!next.type().is_tensor() || (next.has_shape() && equal(product(next.shape()), 1) == Truth::no))
    fail(code::shape_mismatch, "its body gives {} as the condition, which must be one element", next.type());
}

void loop(Inference& in) {
  const Values carried = drop(in.node().inputs, 2);
  const int64_t count = std::ssize(carried);
  in.expect_at_least(in.output_count(), count, "has {} outputs, but carries {} values");
  const Type condition = in.input(1) ? in.input(1).type() : Type{DType::boolean, Shape{}};
  const std::vector<Type> outputs =
      build_until_stable(in, concat({{DType::int64, Shape{}}, condition}, mapped(carried, &Value::type)), 2, 1, count);
  for (const int64_t k : {0, 1})
    if (in.input(k)) std::ignore = in.element(k);
  check_next_condition(in.node().subgraph("body").outputs[0]);
  const Dim rounds = rounds_of(in);
  for (int64_t k = 0; k < in.output_count(); ++k)
    in.set_type(k, k < count ? outputs[k] : stacked(outputs[k], 0, rounds));
}

Ints listed(Inference& in, std::string name, int64_t count) {
  Ints values = in.integers(name, Ints(count, 0));
  if (std::ssize(values) != count) fail(code::bad_attribute, "the attribute \"{}\" must have {} entries", name, count);
  in.set_attribute({std::move(name), values});
  return values;
}

void scan(Inference& in) {
  const int64_t scanned = in.integer("num_scan_inputs"), states = in.input_count() - scanned;
  if (scanned < 1 || states < 0 || states > in.output_count())
    fail(code::wrong_arity, "cannot scan {} of {} inputs with {} outputs", scanned, in.input_count(),
         in.output_count());
  const Ints input_axes = listed(in, "scan_input_axes", scanned),
             output_axes = listed(in, "scan_output_axes", in.output_count() - states);
  listed(in, "scan_input_directions", scanned);
  listed(in, "scan_output_directions", in.output_count() - states);

  std::vector<Type> inputs = mapped(in.node().inputs, &Value::type);
  Dim rounds = Dim::unknown();
  for (int64_t k = 0; k < scanned; ++k) {
    std::optional<Shape>& shape = inputs[states + k].shape;
    if (!shape) continue;
    const int64_t axis = normalize_axis(input_axes[k], std::ssize(*shape));
    rounds = in.expect_equal((*shape)[axis], rounds, "the scanned inputs have {} and {} steps");
    shape = erased(*shape, axis);
  }
  const std::vector<Type> outputs = build_until_stable(in, inputs, 0, 0, states);
  for (int64_t k = 0; k < in.output_count(); ++k)
    in.set_type(k, k < states ? outputs[k] : stacked(outputs[k], output_axes[k - states], rounds));
}

}  // namespace

Ops control_flow() {
  return {
      Op{"If", "bool -> _+", branch}.bending([](const Node& node) { return kinks::at(node, {0.5}); }),
      {"Loop", "int64? bool? value* -> _+", loop},
      {"Scan",
       "value+ -> _+",
       scan,
       {{"num_scan_inputs"},
        {"scan_input_axes"},
        {"scan_input_directions"},
        {"scan_output_axes"},
        {"scan_output_directions"}},
       Trait::none,
       mixes::nothing},
  };
}

}  // namespace nncv::ops
