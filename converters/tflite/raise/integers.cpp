// An op whose operands were dequantized, and whose result is quantized, computes on the integers themselves.
#include "converters/tflite/raise/stages.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

using enum Quantization::Side;

/// Whether each element of the result is one of the first input's, or a zero.
bool only_moves(const Node& node) {
  return is_among(node.op, {"DEPTH_TO_SPACE", "MAX_POOL_2D", "MIRROR_PAD", "PAD", "RESHAPE", "RESIZE_NEAREST_NEIGHBOR",
                            "SPACE_TO_DEPTH", "SPLIT_V", "STRIDED_SLICE", "TRANSPOSE"});
}

/// Whether it holds its first input to a constant bound, which it may do before or after quantizing.
bool only_bounds(const Node& node) {
  return is_among(node.op, {"MAXIMUM", "MINIMUM"}) && node.inputs[1].is_weight() && node.inputs[1].rank() == 0;
}

/// What the kernels of some ops demand of their result.
std::optional<Quantization> fixed_result(const Node& node) {
  if (is_among(node.op, {"LOGISTIC", "SOFTMAX"})) return Quantization{{1.0 / 256}, {INT8_MIN}};
  return node.op == "TANH" ? std::optional(Quantization{{1.0 / 128}, {0}}) : std::nullopt;
}

// Kernels round halves away from zero, and core to the even neighbour. Only steps like these make halves common.
bool is_power_of_two(const Quantization& how) {
  int exponent = 0;
  return std::frexp(how.scales[0], &exponent) == 0.5;
}

/// Has ROUND settle the halves before a QUANTIZE of floats, unless the integer ops after it round their own way anyhow.
void round_to_even(Graph& graph) {
  const bool has_integer_ops = rounds_in_integers(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    const auto how = node.op == "QUANTIZE" && is_float(node.inputs[0].dtype())
                         ? Quantization::of(AttributeReader(node.attributes), output, 0)
                         : std::nullopt;
    for (const std::string& op :
         how && (!has_integer_ops || is_power_of_two(*how)) ? Texts{"DIV", "ROUND", "MUL"} : Texts()) {
      const Value x = std::exchange(node.inputs[0], Value("", node.inputs[0].type()));
      graph.nodes.push_back(make_node(op, op == "ROUND" ? Values{x} : Values{x, scalar(DType::float32, how->scales[0])},
                                      {node.inputs[0]}));
      graph.nodes.back().origin = node.origin;
    }
    graph.nodes.push_back(std::move(node));
  }
}

class IntegerOps {
 public:
  explicit IntegerOps(const Graph& graph) : uses_(graph) {
    for (const Node& node : graph.nodes) take(node);
  }

  std::vector<Node> nodes;

 private:
  /// That of the QUANTIZE which alone reads a result, be it moved on the way.
  [[nodiscard]] std::optional<Quantization> fate_of(const Value& result) const {
    const Node* reader = uses_.only_reader(result);
    if (reader == nullptr || reader->inputs[0] != result) return std::nullopt;
    if (reader->op == "QUANTIZE" && reader->outputs[0].dtype() == DType::int8)
      return Quantization::of(AttributeReader(reader->attributes), output, 0);
    return (only_moves(*reader) || only_bounds(*reader)) && reader->outputs.size() == 1 ? fate_of(reader->outputs[0])
                                                                                        : std::nullopt;
  }

  /// The byte for a node's last input, where that is a bound or the padding of a max pool, and one says the same.
  [[nodiscard]] std::optional<double> constant_level(const Node& node, const Quantization& how) const {
    const Node* reader =
        node.op == "PADV2" && node.inputs[2].is_weight() ? uses_.only_reader(node.outputs[0]) : nullptr;
    const bool pads_a_pool = reader != nullptr && reader->op == "MAX_POOL_2D";
    if (!pads_a_pool && !only_bounds(node)) return std::nullopt;
    const double level = (node.inputs.back().known()->real() / how.scales[0]) + static_cast<double>(how.zeros[0]);
    const double byte = std::clamp<double>(std::round(level), INT8_MIN, INT8_MAX);
    const bool is_idle = node.op == "MINIMUM" ? level > INT8_MAX : level < INT8_MIN;
    return is_idle || std::abs(level - byte) < 1e-3 ? std::optional(byte) : std::nullopt;
  }

  void take(const Node& node) {
    if (node.op == "DEQUANTIZE" && node.inputs[0].dtype() == DType::int8)
      if (const auto how = Quantization::of(AttributeReader(node.attributes), input, 0); how && how->scales.size() == 1)
        levels_.emplace(node.outputs[0], StoredLevels{node.inputs[0], *how});
    if (!node.subgraphs.empty() || !take_as_integers(node)) nodes.push_back(node);
  }

  bool take_as_integers(Node node) {
    std::vector<Quantization> operands;
    const int64_t weight =
        is_among(node.op, {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}) ? 1 : INT64_MAX;
    for (const auto [k, operand] : std::views::enumerate(node.inputs)) {
      if (!operand || operand.dtype() != DType::float32 || k == weight || (k > weight && operand.rank() == 1)) continue;
      if (const auto level = operands.empty() ? std::nullopt : constant_level(node, operands[0])) {
        put(node, k, {scalar(DType::int8, *level), operands[0]});
        continue;
      }
      if (!levels_.contains(operand)) return false;
      operands.push_back(put(node, k, levels_.at(operand)));
    }
    if (operands.empty()) return false;
    const bool requantizes = node.op == "QUANTIZE";
    const bool keeps_levels =
        only_moves(node) || only_bounds(node) || (node.op == "PADV2" && node.inputs[2].is_weight());
    auto result = keeps_levels ? operands[0] : fate_of(node.outputs[0]);
    if (requantizes) result = Quantization::of(AttributeReader(node.attributes), output, 0);
    if (requantizes && result == operands[0] && node.outputs[0].dtype() == DType::int8) {
      nodes.push_back(make_node(alias, node.inputs, node.outputs));
      return true;
    }
    if (!result || (!keeps_levels && !fixed_result(node) && is_power_of_two(*result) && is_power_of_two(operands[0])))
      return false;
    if (requantizes) {
      nodes.push_back(node);
      return true;
    }
    if (!keeps_levels && !(weight == 1 ? quantize_layer(node, operands[0]) : has_kernel(node, operands, *result)))
      return false;
    give(node, *result);
    return true;
  }

  static bool has_kernel(const Node& node, const std::vector<Quantization>& operands, const Quantization& result) {
    if (is_among(node.op, {"AVERAGE_POOL_2D", "CONCATENATION"}))
      return std::ranges::count(operands, result) == std::ssize(operands);
    return fixed_result(node) == result ||
           is_among(node.op, {"ADD", "HARD_SWISH", "LEAKY_RELU", "MEAN", "MUL", "RELU", "RELU6", "SUB"});
  }

  static Quantization put(Node& node, int64_t k, const StoredLevels& operand) {
    node.inputs[k] = operand.levels;
    node.attributes = concat(node.attributes, operand.how.as_attributes(input, k));
    return operand.how;
  }

  // The bias counts in steps of the sums, and so must not make those too fine for an int32.
  static bool quantize_layer(Node& node, const Quantization& of_input) {
    constexpr double most_steps = INT32_MAX - 100'000;
    const Value bias = node.inputs.back();
    if (!bias.is_weight()) return false;
    Reals counts = bias.known()->reals();
    const Reals least_steps =
        mapped(counts, [&](double real) { return std::abs(real) / of_input.scales[0] / most_steps; });
    const auto weight = levels_of(node.inputs[1], node.op == "DEPTHWISE_CONV_2D" ? 3 : 0, least_steps);
    if (!weight) return false;
    const Reals steps = mapped(weight->how.scales,
                               [&](double step) -> double { return static_cast<float>(step * of_input.scales[0]); });
    for (size_t k = 0; k < counts.size(); ++k) counts[k] = std::round(counts[k] / steps[k % steps.size()]);
    if (!std::ranges::all_of(counts, [](double count) { return std::abs(count) < INT32_MAX; })) return false;
    put(node, 1, *weight);
    put(node, std::ssize(node.inputs) - 1,
        {Value::weight(bias.name(), Tensor::of(DType::int32, bias.extents(), counts)), {steps, Ints(steps.size(), 0)}});
    return true;
  }

  // The floats are made too, and dropped unless something needs them.
  void give(Node node, const Quantization& how) {
    const Values reals = node.outputs;
    for (const auto [k, result] : std::views::enumerate(node.outputs)) {
      result = Value("", {DType::int8, result.type().shape});
      node.attributes = concat(node.attributes, how.as_attributes(output, k));
    }
    nodes.push_back(node);
    for (const auto [levels, real] : std::views::zip(node.outputs, reals)) {
      levels_.emplace(real, StoredLevels{levels, how});
      nodes.push_back(make_node("DEQUANTIZE", {levels}, {real}, how.as_attributes(input, 0)));
      nodes.back().origin = node.origin;
    }
  }

  Uses uses_;
  /// What each float stands for.
  ValueMap<StoredLevels> levels_;
};

}  // namespace

bool rounds_in_integers(const Graph& graph) {
  bool rounds = false;
  for_each_node(graph, [&](const Node& node) {
    rounds |= !is_among(node.op, {"MAXIMUM", "MINIMUM", "PADV2", "QUANTIZE"}) && !only_moves(node) &&
              find_attribute(node.attributes, "output0_scale") != nullptr;
  });
  return rounds;
}

void compute_in_integers(Graph& graph) {
  graph.nodes = IntegerOps(graph).nodes;
  drop_aliases(graph);
  round_to_even(graph);
}

}  // namespace nncv::tflite
