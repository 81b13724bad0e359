#include "graph/build/lowering.h"

#include "graph/build/translator.h"
#include "graph/ops/properties.h"

namespace nncv {
namespace {

Values in_slot(const Values& values, const std::vector<Slot>& slots, std::string_view name) {
  int64_t start = 0;
  for (const Slot& slot : slots) {
    if (slot.name == name) return first(drop(values, start), slot.count);
    start += slot.count;
  }
  return {};
}

}  // namespace

Lowering::Lowering(Translator& translator, const Graph& graph, const Node& node)
    : Emitter(translator.builder(), node.origin),
      AttributeReader(node.attributes),
      translator_(translator),
      graph_(graph),
      node_(node) {}

int64_t Lowering::version() const { return node_.version.value_or(translator_.version_of(node_.dialect)); }
Value Lowering::translated(const Value& old) const { return translator_.find(old); }

Value Lowering::input(int64_t k) const {
  if (!node_.input(k)) fail(code::wrong_arity, "input {} is absent, but is not optional", k);
  return optional_input(k);
}

Values Lowering::inputs() const {
  return mapped(node_.inputs, [&](const Value& old) { return translated(old); });
}

Values Lowering::inputs(std::string_view slot) const {
  return mapped(in_slot(node_.inputs, node_.input_slots, slot), [&](const Value& old) { return translated(old); });
}

Value Lowering::optional_input(std::string_view slot) const {
  const Values values = inputs(slot);
  if (values.size() > 1) fail(code::wrong_arity, "the input {} holds {} values, but takes one", slot, values.size());
  return values.empty() ? Value() : values[0];
}

Value Lowering::input(std::string_view slot) const {
  Value value = optional_input(slot);
  if (!value) fail(code::wrong_arity, "the input {} is absent, but is not optional", slot);
  return value;
}

int64_t Lowering::axis(std::string_view name, const Value& x, std::optional<int64_t> absent) const {
  return normalize_axis(absent ? integer(name, *absent) : integer(name), x.rank());
}

Values Lowering::declared(std::string_view slot) const { return in_slot(node_.outputs, node_.output_slots, slot); }

void Lowering::bind(const Value& old, const Value& value) {
  if (old && value) translator_.bind(old, value, node_.origin);
}

void Lowering::set_output(int64_t k, const Value& value) {
  if (k < output_count()) bind(node_.outputs[k], value);
}

void Lowering::set_outputs(const Values& values) {
  for (int64_t k = 0; k < std::ssize(values); ++k) set_output(k, values[k]);
}

void Lowering::set_outputs(std::string_view slot, const Values& values) {
  const Values old = declared(slot);
  for (size_t k = 0; k < std::min(old.size(), values.size()); ++k) bind(old[k], values[k]);
}

void Lowering::become(std::string_view op, Values inputs, const Attributes& attributes) {
  Attributes all = unread();
  for (const Attribute& attribute : all) ignore({attribute.name});
  for (const Attribute& attribute : attributes) set_attribute(all, attribute);

  int64_t count = output_count();
  while (count > 1 && !node_.outputs[count - 1]) --count;
  const Bodies bodies = mapped(node_.subgraphs, [&](const Subgraph& sub) { return body(sub.name, *sub.graph); });
  set_outputs(emit_many(count, op, std::move(inputs), std::move(all), bodies));
}

void Lowering::copy() {
  if (is_carried(node_)) return carry(mapped(node_.captures, [&](const Value& old) { return translated(old); }));
  const Tensor* condition = node_.op == "If" ? input(0).known() : nullptr;
  if (condition != nullptr)
    set_outputs(inline_graph(node_.subgraph(condition->integer() != 0 ? "then_branch" : "else_branch"), {}));
  else
    become(node_.op, inputs(), node_.attributes);
}

void Lowering::copy_unopened() {
  Node twin = node_;
  twin.inputs = inputs();
  twin.captures = mapped(node_.captures, [&](const Value& old) { return translated(old); });
  twin.outputs = mapped(node_.outputs, [](const Value& old) { return Value("", old.type().with_shape(std::nullopt)); });
  set_outputs(twin.outputs);
  builder().add_typed(std::move(twin));
}

void Lowering::carry(Values meanings) {
  for (const Attribute& attribute : node_.attributes) ignore({attribute.name});
  Node twin = node_;
  if (!is_carried(twin)) twin.op = fmt::format("{}::{}", twin.dialect, twin.op);
  twin.inputs = inputs();
  for (size_t k = 0; k < twin.outputs.size(); ++k)
    if (Value& output = twin.outputs[k]) output = Value("", (meanings.empty() ? output : meanings[k]).type());
  twin.captures = std::move(meanings);
  set_outputs(twin.outputs);
  builder().add_typed(std::move(twin));
}

Body Lowering::body(std::string name, const Graph& graph) const {
  return {std::move(name), [&](const std::vector<Type>& types) {
            Builder inner = builder().nested();
            return Translator(translator_, inner).translate(graph, types);
          }};
}

Values Lowering::inline_graph(const Graph& graph, const Values& inputs) {
  return Translator(translator_, builder()).append(graph, inputs);
}

void Lowering::warn(Code code, std::string message) const {
  translator_.report({Severity::warning, code, std::move(message), node_.origin});
}

}  // namespace nncv
