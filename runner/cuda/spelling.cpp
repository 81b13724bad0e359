#include "runner/cuda/spelling.h"

#include "graph/ops/attention.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/on_request.h"
#include "passes/fold_constants.h"
#include "passes/fuse/patterns.h"
#include "passes/simplify/rules.h"
#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

const std::map<std::string_view, bool (*)(Lowering&)> spellings = {
    {"Attention", apply_decomposition},
    {"ConvInteger", decompose::integer_layer},
    {"DequantizeLinear", apply_decomposition},
    {"DynamicQuantizeLinear", apply_decomposition},
    {"Einsum", apply_decomposition},
    {"LpNormalization", apply_decomposition},
    {"LRN", apply_decomposition},
    {"MatMulInteger", decompose::integer_layer},
    {"QLinearConv", decompose::scaled_integer_layer},
    {"QLinearMatMul", decompose::scaled_integer_layer},
    {"QuantizeLinear", apply_decomposition},
    {"RotaryEmbedding", apply_decomposition},
};

bool is_in_halves(const Value& value, const Card& card) {
  return value.dtype() == DType::float16 || (value.dtype() == DType::float32 && card.precision == Precision::fp16);
}

/// Before it was repeated for each query.
Value compact_mask(const Node& attention, const Matcher& graph) {
  const Value mask = attention.input(ops::mask);
  const Node* repeating = graph.writer(mask, "Expand");
  return repeating != nullptr && repeating->inputs[0].rank() > 0 && repeating->inputs[0].dim(-1) == mask.dim(-1)
             ? repeating->inputs[0]
             : mask;
}

Ints with_four_axes(const Value& mask) { return mask ? last(concat(Ints(4, 1), mask.extents()), 4) : Ints{}; }

/// A single query has too little work to be worth a kernel that must be compiled.
bool suits_cudnn(const Node& node, const Matcher& graph, Card& card) {
  if (node.op != "Attention" || !ops::is_plain_attention(node) || !is_in_halves(node.inputs[0], card)) return false;
  const AttributeReader attributes(node.attributes);
  const Ints queries = node.inputs[ops::queries].extents(), keys = node.inputs[ops::keys].extents();
  const Ints mask = with_four_axes(compact_mask(node, graph));
  constexpr int64_t size_step = 8, largest_size = 128;
  if (attributes.flag("is_causal") || attributes.real("softcap") > 0 || node.inputs[ops::values].extents() != keys ||
      (!mask.empty() && mask[3] != keys[2]) || product(queries) == 0 || queries[2] < 2 || keys[2] < 2 ||
      queries[3] % size_step != 0 || queries[3] > largest_size)
    return false;

  const Tuner::Outcome outcome = card.tuner.choose({{attention_of(node, mask)}});
  if (!outcome && card.notes.empty())
    card.notes.emplace_back(Severity::note, code::device_failure,
                            fmt::format("attention is not fused: {}", outcome.error()));
  return outcome.has_value();
}

bool with_mask_for_cudnn(Lowering& op, const Matcher& graph) {
  // Beside this, a score is less than half a unit of the last place.
  constexpr double swallows_from = -0x1p29;
  const Node& node = op.node();
  if (node.op != "Attention" || !node.input(ops::mask)) return false;
  const Value given = op.translated(compact_mask(node, graph));
  Value mask = op.reshape(given, to_shape(with_four_axes(given)));
  if (mask.dtype() == DType::boolean) {
    mask = op.where(mask, scalar(DType::float32, 0), -HUGE_VAL);
  } else {
    mask = op.cast(mask, DType::float32);
    const Value swallows =
        op.binary("And", op.binary("Less", mask, swallows_from), op.binary("Greater", mask, -HUGE_VAL));
    mask = op.where(swallows, double{Attention::swallowing_term}, mask);
  }
  op.set_output(0, op.emit("Attention", replaced(op.inputs(), ops::mask, mask), node.attributes));
  return true;
}

bool has_op(const Graph& graph, const std::function<bool(const std::string&)>& is_wanted) {
  return std::ranges::any_of(graph.nodes, is_wanted, &Node::op);
}

}  // namespace

Graph in_device_ops(const Graph& segment, Card& card) {
  const bool attends_in_halves = std::ranges::any_of(
      segment.nodes, [&](const Node& node) { return node.op == "Softmax" && is_in_halves(node.inputs[0], card); });
  Graph graph = fold_into_convolutions(with_whole_layers(
      segment, [&](std::string_view op) { return op == "Attention" ? attends_in_halves : op_rules().contains(op); }));

  for (bool goes_on = has_op(graph, [](const std::string& op) { return spellings.contains(op); });
       std::exchange(goes_on, false);) {
    graph = rewrite_matching(graph, [&](Lowering& op, const Matcher& matcher) {
      const auto spelling = spellings.find(op.node().op);
      const bool is_spelled =
          spelling != spellings.end() && !suits_cudnn(op.node(), matcher, card) && spelling->second(op);
      goes_on |= is_spelled;
      return is_spelled || (op.node().op != "Expand" && fold_weights(op, Growth::allowed));
    });
  }
  if (!has_op(graph, [](const std::string& op) { return op == "Attention"; })) return graph;
  return simplifying::without_repetitions(rewrite_matching(graph, with_mask_for_cudnn));
}

std::vector<std::string_view> spelled_ops() {
  return mapped(spellings, [](const auto& entry) { return entry.first; });
}

}  // namespace nncv::cuda
