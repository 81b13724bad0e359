// Exporters use sequences for Python's lists, whose items are mostly plain to see. Reading such an item directly keeps
// its own shape, and leaves a graph that targets without sequences can hold.
#include <ranges>

#include "converters/onnx/lower/families.h"

namespace nncv::onnx {
namespace {

/// Each adds the nodes that give an item, if it takes any.
using Items = std::vector<std::function<Value()>>;

std::optional<int64_t> known_position(const Value& position, int64_t count, int64_t end) {
  if (position.known() == nullptr) return std::nullopt;
  const int64_t given = position.known()->integer();
  if (given < -count || given >= end) return std::nullopt;
  return given < 0 ? given + count : given;
}

std::optional<Shape> part_sizes(const Dim& size, const Value& listed) {
  if (listed && !listed.elements()) return std::nullopt;
  if (listed && listed.rank() == 1) return listed.elements();
  const Dim each = listed ? listed.elements()->front() : 1;
  if (!size.is_constant() || !each.is_constant() || ceil_div(size, each).value() > Value::small) return std::nullopt;
  return mapped(iota(0, ceil_div(size, each).value()), [&](int64_t k) { return min(each, size - (each * k)); });
}

std::optional<Items> parts_of(Lowering& op, const Node& split) {
  const AttributeReader attributes(split.attributes);
  const Value x = op.translated(split.input(0)), listed = op.translated(split.input(1));
  if (!x.has_shape()) return std::nullopt;
  const int64_t axis = attributes.integer("axis", 0);
  const bool keeps_axis = listed || attributes.flag("keepdims", true);
  const auto sizes = part_sizes(x.dim(axis), listed);
  if (!sizes || std::ranges::any_of(*sizes, &Dim::depends_on_data)) return std::nullopt;
  Items items;
  Dim start = 0;
  for (const Dim& size : *sizes) {
    items.emplace_back([=, &op] {
      const Value part = op.slice(x, axis, start, start + size);
      return keeps_axis ? part : op.squeeze(part, {axis});
    });
    start = start + size;
  }
  return items;
}

/// The items of a sequence of the old graph, if the nodes that made it show them.
std::optional<Items> items_of(Lowering& op, Value sequence) {
  const auto item = [&](const Value& old) -> Items::value_type { return [old, &op] { return op.translated(old); }; };
  std::vector<const Node*> insertions;
  std::optional<Items> items;
  // Each maker stands before its reader, and mostly not far.
  for (const Node& maker : std::span(op.graph().nodes.data(), &op.node()) | std::views::reverse) {
    if (!std::ranges::contains(maker.outputs, sequence)) continue;
    if (maker.dialect != op.node().dialect || std::ssize(insertions) > Value::small) break;
    if (maker.op == "SequenceEmpty" || maker.op == "SequenceConstruct") items = mapped(maker.inputs, item);
    if (maker.op == "SplitToSequence") items = parts_of(op, maker);
    if (maker.op != "SequenceInsert") break;
    sequence = insertions.emplace_back(&maker)->input(0);
  }
  if (!items) return std::nullopt;

  for (const Node* insertion : insertions | std::views::reverse) {
    const int64_t count = std::ssize(*items);
    const Value given = op.translated(insertion->input(2));
    const auto position = given ? known_position(given, count, count + 1) : count;
    if (!position) return std::nullopt;
    items->insert(items->begin() + *position, item(insertion->input(1)));
  }
  return items;
}

std::optional<Items> input_items(Lowering& op) {
  std::ignore = op.input(0);  // A sequence that failed its own checks ends the lowering here.
  return items_of(op, op.node().inputs[0]);
}

void item_at(Lowering& op) {
  const Items items = input_items(op).value_or(Items());
  const auto position = known_position(op.input(1), std::ssize(items), std::ssize(items));
  if (!position) return op.become("SequenceAt", op.inputs());
  op.set_output(0, items[*position]());
}

void length(Lowering& op) {
  const auto items = input_items(op);
  if (!items) return op.become("SequenceLength", op.inputs());
  op.set_output(0, scalar(DType::int64, static_cast<double>(items->size())));
}

void concatenate(Lowering& op) {
  const Items items = input_items(op).value_or(Items());
  if (items.empty()) return op.become("ConcatFromSequence", op.inputs());
  const int64_t axis = op.integer("axis");
  const Ints new_axes = op.flag("new_axis", false) ? Ints{axis} : Ints{};
  op.set_output(0, op.concat(mapped(items, [&](const auto& item) { return op.unsqueeze(item(), new_axes); }), axis));
}

}  // namespace

Rules listed_sequences() {
  return {
      {"ConcatFromSequence", concatenate},
      {"SequenceAt", item_at},
      {"SequenceLength", length},
  };
}

}  // namespace nncv::onnx
