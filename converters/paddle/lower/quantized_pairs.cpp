#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/rewrites.h"
#include "graph/base/tables.h"

namespace nncv::paddle {
namespace {

Value read_in(const Node& node, std::string_view slot, size_t k = 0) {
  const Values values = in_slot(node.inputs, node.input_slots, slot);
  return k < values.size() ? values[k] : Value();
}

Value main_output(const Node& node) {
  const Values values = in_slot(node.outputs, node.output_slots, find_definition(node.op)->output_slots()[0]);
  return values.empty() ? Value() : values[0];
}

bool is_known(const Node& node) { return find_definition(node.op) != nullptr; }
bool gives_levels(const Node& node) {
  return is_known(node) && node.op.contains("quantize") && !node.op.contains("dequantize");
}
bool takes_levels(const Node& node) {
  return is_known(node) && std::ranges::contains(find_definition(node.op)->input_slots(), "Levels");
}

/// An op that is linear in an input and in weights, and the axis of those that its output's channels come from.
struct Layer {
  std::string_view op, input, weights;
  int64_t channel_axis;
};

constexpr auto linear_layers = std::to_array<Layer>({
    {"conv2d", "Input", "Filter", 0},
    {"conv2d_transpose", "Input", "Filter", 1},
    {"depthwise_conv2d", "Input", "Filter", 0},
    {"matmul", "X", "Y", 1},
    {"matmul_v2", "X", "Y", 1},
    {"mul", "X", "Y", 1},
});

// Whether the scales for each channel of the layer's result are those of its weights' channels.
bool scales_own_channels(const Node& restorer, const Node& node, const Layer& layer) {
  const AttributeReader settings(node.attributes), scaling(restorer.attributes);
  if (scaling.integers("quant_bits", {}) != Ints{8, 8} || !read_in(restorer, "Scales", 1)) return false;
  const int64_t axis = scaling.integer("x_num_col_dims", 1);
  if (layer.weights == "Filter") return axis == 1 && !settings.text("data_format", "").ends_with('C');
  const Value result = main_output(node), weights = read_in(node, layer.weights);
  return result.has_shape() && axis == result.rank() - 1 && weights.has_shape() && weights.rank() == 2 &&
         !settings.flag("trans_y", false) && !settings.flag("transpose_Y", false);
}

// Makes `node` read the result of a new op in the place of its `levels`.
Node restorer_of(Node& node, const Value& levels, const Value& range, int64_t axis, int64_t rounding) {
  Node restorer{node.dialect, "dequantize_linear", {}, {}, {{"quant_axis", axis}, {"round_type", rounding}}};
  restorer.origin = node.origin;
  add_input(restorer, "X", {levels});
  add_input(restorer, "Scale", {range});
  add_output(restorer, "Y", {Value("", {})});
  std::ranges::replace(node.inputs, levels, restorer.outputs[0]);
  return restorer;
}

class Pairer {
 public:
  explicit Pairer(const Graph& graph) {
    for (const Value& output : graph.outputs) ++readers_[output];
    for (const Node& node : graph.nodes)
      for (const Value& value : node.reads()) ++readers_[value];
  }

  void append(Node node) {
    for (Subgraph& subgraph : node.subgraphs)
      subgraph.graph = std::make_shared<Graph>(with_quantizers_paired(*subgraph.graph));
    if (takes_levels(node) && moves_before_layer(node)) return;
    if (takes_levels(node)) link(node);
    if (gives_levels(node)) add_output(node, "Levels", {Value("", {})});
    for (const Value& output : node.outputs) writers_[output] = nodes_.size();
    for (const Subgraph& subgraph : node.subgraphs)
      for (const Value& value : written_by(*subgraph.graph)) writers_[value] = nodes_.size();
    nodes_.push_back({std::move(node)});
  }

  [[nodiscard]] std::vector<Node> nodes() const {
    std::vector<Node> all;
    for (const std::vector<Node>& group : nodes_) all.insert(all.end(), group.begin(), group.end());
    return all;
  }

 private:
  [[nodiscard]] const Node* quantizer_of(const Value& levels) const {
    const Node* writer = writers_.contains(levels) ? &nodes_[writers_.at(levels)].back() : nullptr;
    return levels && writer != nullptr && gives_levels(*writer) && main_output(*writer) == levels ? writer : nullptr;
  }

  void link(Node& restorer) const {
    if (const Node* quantizer = quantizer_of(read_in(restorer, "X")))
      add_input(restorer, "Levels", {quantizer->outputs.back()});
  }

  [[nodiscard]] bool is_settled(const Value& value, size_t at) const {
    return value && (!writers_.contains(value) || writers_.at(value) < at);
  }

  // Linearity lets the scales pass from a layer's result to its two operands.
  bool moves_before_layer(const Node& restorer) {
    const Value result = read_in(restorer, "X");
    if (restorer.op == "dequantize_linear" || !result || !writers_.contains(result) || readers_[result] != 1)
      return false;
    const size_t at = writers_.at(result);
    Node node = nodes_[at].back();
    const auto* const layer = std::ranges::find(linear_layers, node.op, &Layer::op);
    if (layer == linear_layers.end() || node.inputs.size() != 2 || main_output(node) != result) return false;
    const Value input = read_in(node, layer->input), weights = read_in(node, layer->weights);
    const Node* quantizer = quantizer_of(input);
    const bool is_by_channel = restorer.op.contains("channel");
    if (quantizer == nullptr || !weights || (is_by_channel && !scales_own_channels(restorer, node, *layer)))
      return false;

    const Value input_range = is_by_channel ? read_in(restorer, "Scales", 1) : read_in(restorer, "Scale");
    const Value weight_range = is_by_channel ? read_in(restorer, "Scales") : range_of_weights(restorer);
    if (!is_settled(input, at) || !is_settled(input_range, at) || !is_settled(weight_range, at)) return false;
    Node of_input =
        restorer_of(node, input, input_range, -1, AttributeReader(quantizer->attributes).integer("round_type", 1));
    Node of_weights = restorer_of(node, weights, weight_range, is_by_channel ? layer->channel_axis : -1, 0);
    link(of_input);
    link(of_weights);
    nodes_[at] = {of_input, of_weights, node};
    append(assignment(result, main_output(restorer), restorer.origin));
    return true;
  }

  // `max_range` is the product of both operands' greatest levels, over the weights' range.
  static Value range_of_weights(const Node& restorer) {
    return floats({1}, {INT8_MAX * INT8_MAX / AttributeReader(restorer.attributes).real("max_range")});
  }

  /// Each of the program's ops, after those that were put before it.
  std::vector<std::vector<Node>> nodes_;
  ValueMap<size_t> writers_;
  ValueMap<int64_t> readers_;
};

}  // namespace

Graph with_quantizers_paired(Graph graph) {
  Pairer pairer(graph);
  for (Node& node : graph.nodes) pairer.append(std::move(node));
  graph.nodes = pairer.nodes();
  return graph;
}

}  // namespace nncv::paddle
