// Finds x * cosines + concat(-upper half of x, lower half of x) * sines.
#include "graph/ops/properties.h"
#include "passes/fuse/patterns.h"

namespace nncv {
namespace {

/// The tensor of which a value is one half along the last axis.
Value whole_of(const Value& half, int64_t which, const Matcher& graph) {
  const Node* node = graph.writer(half);
  if (node == nullptr || !half.has_shape() || half.rank() != 4 || !half.dim(3).is_constant()) return {};
  const Value x = node->input(0);
  if (!x || x.type().shape != replaced(half.shape(), 3, 2 * half.dim(3))) return {};
  if (node->op == "Split") return node->outputs.size() == 2 && node->outputs[which] == half ? x : Value();
  if (node->op != "Slice" || (node->input(4) && number_in(node->input(4)) != 1)) return {};
  const auto size = static_cast<double>(half.dim(3).value()), start = static_cast<double>(which) * size;
  const auto listed = number_in(node->inputs[1]);
  return listed == start || listed == start - (2 * size) ? x : Value();
}

Value half_turned(const Value& value, const Matcher& graph) {
  const Node *joined = graph.source(value, "Concat"), *negation = graph.source(joined, 0, "Neg");
  if (negation == nullptr || joined->inputs.size() != 2 || AttributeReader(joined->attributes).integer("axis") != 3)
    return {};
  const Value x = whole_of(joined->inputs[1], 0, graph);
  return whole_of(negation->inputs[0], 1, graph) == x ? x : Value();
}

bool has_equal_halves(const Tensor& table) {
  const int64_t half = table.extents().back() / 2, rows = table.count() / (2 * half);
  return table.strided({rows, half}, {2 * half, 1}) == table.strided({rows, half}, {2 * half, 1}, half);
}

/// Whether a node's result has the rows of its first input, each changed in the same way from end to end.
bool keeps_rows(const Node& node) {
  const Value x = node.input(0), y = node.outputs[0];
  if (!x || !x.has_shape() || x.rank() == 0 || x.dim(-1) != y.dim(-1)) return false;
  const AttributeReader attributes(node.attributes);
  if (has_trait(node, Trait::elementwise))
    return std::ranges::all_of(drop(node.inputs, 1), [](const Value& other) { return number_in(other).has_value(); });
  if (node.op == "Gather") return attributes.integer("axis") + 1 < x.rank();
  if (node.op == "Transpose") return attributes.integers("perm").back() + 1 == x.rank();
  return has_trait(node, Trait::reshapes) || node.op == "Expand" || (node.op == "Slice" && mixed_axes(node).empty());
}

/// Whether both features of a pair are turned by one angle.
bool repeats_its_half(Value table, const Matcher& graph) {
  while (!table.is_weight()) {
    const Node* node = graph.writer(table);
    if (node == nullptr) return false;
    if (node->op == "Concat")
      return node->inputs == Values(2, node->inputs[0]) && node->inputs[0].dim(-1) != table.dim(-1);
    if (!keeps_rows(*node)) return false;
    table = node->inputs[0];
  }
  return table.known()->count() > 0 && has_equal_halves(*table.known());
}

bool suits(const Value& table, const Value& x, const Matcher& graph) {
  if (!table.has_shape() || table.rank() < 2 || table.rank() > 4 || table.dim(-1) != x.dim(3)) return false;
  return (table.rank() == 2 || table.dim(-3) == 1) && repeats_its_half(table, graph);
}

/// As [batch, length, pairs].
Value angles_in(Emitter& op, const Value& table, const Value& x) {
  const Dim pairs = floor_div(x.dim(3), 2);
  const Value half = op.slice(table, -1, 0, pairs);
  return op.expand(half.rank() == 4 ? op.squeeze(half, {1}) : half, {x.dim(0), x.dim(2), pairs});
}

}  // namespace

bool fuse_rotary_embedding(Lowering& op, const Matcher& graph) {
  const Node& sum = op.node();
  const Node *straight = graph.source(&sum, 0, "Mul"), *crossed = graph.source(&sum, 1, "Mul");
  if (sum.op != "Add" || straight == nullptr || crossed == nullptr) return false;
  for (const int64_t k : {0, 1, 2, 3}) {
    if (k == 2) std::swap(straight, crossed);
    const Value x = half_turned(crossed->inputs[k % 2], graph);
    if (!x || !is_float(x.dtype()) || !std::ranges::contains(straight->inputs, x)) continue;
    const Values tables = {other_operand(*straight, x), crossed->inputs[1 - (k % 2)]};
    if (!sum.outputs[0].has_shape() || !std::ranges::all_of(tables, std::bind_back(suits, x, graph))) continue;

    const Value whole = op.expand(op.translated(x), op.node().outputs[0].shape());
    op.set_output(0, op.emit("RotaryEmbedding", {whole, angles_in(op, op.translated(tables[0]), whole),
                                                 angles_in(op, op.translated(tables[1]), whole)}));
    return true;
  }
  return false;
}

}  // namespace nncv
