#include "graph/build/emitter.h"
#include "graph/ops/properties.h"
#include "passes/fuse/patterns.h"

namespace nncv {
namespace {

/// Takes the weight of the one node that reads the result, if it is of this op, as an input of the normalization.
void take_in(Node& normalization, std::string_view op, int64_t input, const Matcher& graph) {
  const Value result = normalization.outputs[0];
  const Node* next = graph.follower(result, op);
  if (next == nullptr || next->outputs[0].type() != result.type() || !other_operand(*next, result).is_weight()) return;
  normalization.inputs = concat(first(normalization.inputs, input), {other_operand(*next, result)});
  normalization.outputs = next->outputs;
}

/// The sum under the root that a value is divided by, or whose reciprocal it is multiplied by.
const Node* radicand_of(const Node& scaling, int64_t k, const Matcher& graph) {
  if (scaling.op == "Div") return k == 1 ? graph.source(graph.source(&scaling, 1, "Sqrt"), 0, "Add") : nullptr;
  if (const Node* power = graph.source(&scaling, k, "Pow"))
    return number_in(power->inputs[1]) == -0.5 ? graph.source(power, 0, "Add") : nullptr;
  if (const Node* quotient = graph.source(&scaling, k, "Div"))
    return number_in(quotient->inputs[0]) == 1 ? radicand_of(*quotient, 1, graph) : nullptr;
  return graph.source(graph.source(graph.source(&scaling, k, "Reciprocal"), 0, "Sqrt"), 0, "Add");
}

/// The attributes of the RMSNormalization that a node does to its operand `k`, if it does one.
std::optional<Attributes> root_mean_square(const Node& scaling, int64_t k, const Matcher& graph) {
  const Node* shift = scaling.op == "Mul" || scaling.op == "Div" ? radicand_of(scaling, 1 - k, graph) : nullptr;
  const int64_t side = graph.source(shift, 0, "ReduceMean") != nullptr ? 0 : 1;
  const Node *mean = graph.source(shift, side, "ReduceMean"), *power = graph.source(mean, 0, "Pow"),
             *product = graph.source(mean, 0, "Mul");
  const Value x = scaling.input(k);
  const bool squares = power != nullptr ? power->inputs[0] == x && number_in(power->inputs[1]) == 2
                                        : product != nullptr && product->inputs == Values{x, x};
  if (!squares || !keeps_axes(mean) || !x.has_shape() || !is_float(x.dtype())) return std::nullopt;
  const auto epsilon = number_in(shift->inputs[1 - side]);
  const Ints axes = reduced_axes(*mean).value_or(Ints());
  if (!epsilon || axes.empty() || axes != iota(axes[0], x.rank()) || scaling.outputs[0].type() != x.type())
    return std::nullopt;
  return Attributes{{"axis", axes[0]}, {"epsilon", *epsilon}};
}

/// Whether a weight spans no more than the normalized axes, as runtimes ask of a scale and a bias.
bool fits_axes(const Value& weight, const Value& x, int64_t axis) {
  return weight.is_weight() && weight.shape() == drop(x.shape(), axis);
}

Value ones_for(const Value& x, int64_t axis) {
  const Shape normalized = drop(x.shape(), axis);
  return constant(Tensor::scalar(x.dtype(), 1).broadcast(is_fixed(normalized) ? to_extents(normalized) : Ints()));
}

}  // namespace

// Where a scale follows, the match is made again at that node, and the first one falls away.
bool fuse_rms_normalization(Lowering& op, const Matcher& graph) {
  const Node& node = op.node();
  for (const int64_t k : {0, 1}) {
    if (const auto found = root_mean_square(node, k, graph)) {
      const Value x = op.input(k);
      op.set_output(0, op.emit("RMSNormalization", {x, ones_for(x, found->front().as<int64_t>())}, *found));
      return true;
    }
    const Node* scaling = node.op == "Mul" ? graph.writer(node.inputs[k]) : nullptr;
    for (int64_t side = 0; scaling != nullptr && side < 2; ++side) {
      const auto found = root_mean_square(*scaling, side, graph);
      if (!found || !fits_axes(node.inputs[1 - k], node.inputs[k], found->front().as<int64_t>())) continue;
      op.set_output(0, op.emit("RMSNormalization", {op.translated(scaling->inputs[side]), op.input(1 - k)}, *found));
      return true;
    }
  }
  return false;
}

std::optional<Node> whole_layer_normalization(const Node& division, const Matcher& graph) {
  const auto found = Standardization::ending_in(division, graph);
  if (!found) return std::nullopt;
  const Value& x = found->x;
  const int64_t axis = x.rank() - std::ssize(found->axes);
  if (!is_float(x.dtype()) || found->axes != iota(axis, x.rank())) return std::nullopt;
  Node normalization{.dialect = division.dialect,
                     .op = "LayerNormalization",
                     .inputs = {x, ones_for(x, axis)},
                     .outputs = division.outputs,
                     .attributes = {{"axis", axis}, {"epsilon", found->epsilon}, {"stash_type", 1}},
                     .origin = division.origin};
  take_in(normalization, "Mul", 1, graph);
  take_in(normalization, "Add", 2, graph);
  return normalization;
}

}  // namespace nncv
