// Exporters use sequences for Python's lists, whose items are mostly plain to see. Reading such an item directly keeps
// its own shape, and leaves a graph that targets without sequences can hold.
#include "converters/onnx/families.h"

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
std::optional<Items> items_of(Lowering& op, const Value& sequence, int64_t depth = 0) {
  const std::vector<Node>& nodes = op.graph().nodes;
  const auto maker =
      std::ranges::find_if(nodes, [&](const Node& node) { return std::ranges::contains(node.outputs, sequence); });
  if (maker == nodes.end() || maker->dialect != op.node().dialect || depth > Value::small) return std::nullopt;
  const auto item = [&](const Value& old) -> Items::value_type { return [old, &op] { return op.translated(old); }; };
  if (maker->op == "SequenceEmpty" || maker->op == "SequenceConstruct") return mapped(maker->inputs, item);
  if (maker->op == "SplitToSequence") return parts_of(op, *maker);
  if (maker->op != "SequenceInsert") return std::nullopt;

  const auto items = items_of(op, maker->input(0), depth + 1);
  if (!items) return std::nullopt;
  const int64_t count = std::ssize(*items);
  const auto position = maker->input(2) ? known_position(op.translated(maker->input(2)), count, count + 1) : count;
  return position.transform([&](int64_t at) { return inserted(*items, at, item(maker->input(1))); });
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
