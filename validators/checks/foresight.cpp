#include "validators/checks/foresight.h"

#include "graph/ops/effort.h"
#include "graph/ops/op.h"
#include "graph/walk.h"
#include "reference/reference.h"

namespace nncv {
namespace {

constexpr int deepest = 64;
constexpr int64_t most_computed = 1 << 20;

std::optional<Dim> only_element(const Value& value) {
  const auto elements = value ? value.elements() : std::nullopt;
  if (!elements || elements->size() != 1 || elements->front().depends_on_data()) return std::nullopt;
  return elements->front();
}

bool keeps_every_element(const Node& node) {
  return has_trait(node, Trait::keeps_elements) || (node.op == "Cast" && bits_of(node.outputs[0].dtype()) >= 32);
}

// Only then do the extremes of two operands meet. It is so if no axis is longer than 1 in both.
bool meet_in_every_pair(const Value& a, const Value& b) {
  if (!a.has_shape() || !b.has_shape()) return only_element(b).has_value();
  return std::ranges::all_of(iota(-std::min(a.rank(), b.rank()), 0),
                             [&](int64_t axis) { return a.dim(axis) == 1 || b.dim(axis) == 1; });
}

// Exporters number positions by summing ones.
std::optional<Span> span_of_sums(const Node& sum, const Span& items) {
  const auto axis = only_element(sum.inputs[1]);
  const bool are_alike = items.least == items.most && at_most(0, items.least) == Truth::yes;
  if (!are_alike || !axis || !axis->is_constant() || !sum.inputs[0].has_shape()) return std::nullopt;
  const Dim count = sum.inputs[0].dim(axis->value());
  if (count.depends_on_data()) return std::nullopt;
  const int64_t left_out = AttributeReader(sum.attributes).flag("exclusive") ? 1 : 0;
  return Span{items.least * (1 - left_out), items.least * (count - left_out)};
}

}  // namespace

Foresight::Foresight(const Graph& graph) {
  for_each_node(graph, [&](const Node& node) {
    for (const Value& output : node.outputs) writers_[output] = &node;
    const bool reads_no_data = std::ranges::all_of(node.reads(), [&](const Value& read) { return ignores_data(read); });
    if (has_trait(node, Trait::reads_shape_only) || (reads_no_data && !has_effect(node)))
      ignore_data_.insert(node.outputs.begin(), node.outputs.end());
  });
}

const Node* Foresight::writer(const Value& value) const {
  return writers_.contains(value) ? writers_.at(value) : nullptr;
}

std::optional<Tensor> Foresight::contents(const Value& value, int depth) {
  if (value && value.known() != nullptr) return *value.known();
  if (!value || !ignores_data(value) || depth > deepest) return std::nullopt;
  if (!computed_.contains(value)) computed_[value] = compute(value, depth);
  return computed_.at(value);
}

std::optional<Tensor> Foresight::compute(const Value& value, int depth) try {
  const Node& node = *writer(value);
  if (!node.subgraphs.empty() || !value.type().is_fixed() || product(value.extents()) > most_computed ||
      !is_quick(node))
    return std::nullopt;
  Data inputs;
  for (const Value& input : node.inputs) {
    const auto tensor = contents(input, depth + 1);
    if (input && !tensor) return std::nullopt;
    inputs.push_back(tensor ? Datum(*tensor) : Datum());
  }
  return reference::interpret(node, inputs)[std::ranges::find(node.outputs, value) - node.outputs.begin()].tensor();
} catch (const Error&) {
  return std::nullopt;  // The fault is that node's, and not its reader's.
}

std::optional<Span> Foresight::span(const Value& value, int depth) {
  if (const auto tensor = contents(value); tensor && tensor->count() > 0) {
    const auto [least, most] = std::ranges::minmax(tensor->integers());
    return Span{least, most};
  }
  if (value && value.has_shape() && std::ranges::contains(value.shape(), 0)) return std::nullopt;
  if (const auto element = only_element(value)) return Span{*element, *element};
  const Node* node = writer(value);
  if (node == nullptr || depth > deepest) return std::nullopt;
  if (keeps_every_element(*node)) return span(node->inputs[0], depth + 1);
  if (node->op == "Range" && only_element(node->inputs[2]) == 1) {
    const auto start = only_element(node->inputs[0]), end = only_element(node->inputs[1]);
    if (start && end && at_most(*end, *start) != Truth::yes) return Span{*start, *end - 1};
  }
  if (node->op == "ConstantOfShape" && is_integer(value.dtype())) {
    const int64_t filler = AttributeReader(node->attributes).tensor("value").integer();
    return Span{filler, filler};
  }
  if (node->op == "CumSum") return span(node->inputs[0], depth + 1).and_then(std::bind_front(span_of_sums, *node));
  // Spans branch at these, so a second operand is followed less far.
  if (node->op != "Add" && node->op != "Sub" && node->op != "Mul") return std::nullopt;
  const auto b =
      meet_in_every_pair(node->inputs[0], node->inputs[1]) ? span(node->inputs[1], depth + deepest / 8) : std::nullopt;
  const auto a = b ? span(node->inputs[0], depth + 1) : std::nullopt;
  if (!a) return std::nullopt;
  if (node->op == "Add") return Span{a->least + b->least, a->most + b->most};
  if (node->op == "Sub") return Span{a->least - b->most, a->most - b->least};
  if (at_most(0, a->least) != Truth::yes || at_most(0, b->least) != Truth::yes) return std::nullopt;
  return Span{a->least * b->least, a->most * b->most};
}

Dim Foresight::length(const Value& sequence) const {
  int64_t added = 0;
  const Node* node = writer(sequence);
  while (node != nullptr && (node->op == "SequenceInsert" || node->op == "SequenceErase")) {
    added += node->op == "SequenceInsert" ? 1 : -1;
    node = writer(node->inputs[0]);
  }
  if (node == nullptr) return Dim::unknown();
  if (node->op == "SequenceEmpty" || node->op == "SequenceConstruct") return std::ssize(node->inputs) + added;
  if (node->op != "SplitToSequence" || !node->inputs[0].has_shape()) return Dim::unknown();

  const Value parts = node->input(1);
  if (parts && parts.has_shape() && parts.rank() == 1) return parts.dim(0) + added;
  const Dim each = parts ? only_element(parts).value_or(Dim::unknown()) : 1;
  return ceil_div(node->inputs[0].dim(AttributeReader(node->attributes).integer("axis")), each) + added;
}

}  // namespace nncv
