#include "converters/tflite/raise/stages.h"
#include "passes/fuse/matcher.h"

namespace nncv::tflite {
namespace {

std::optional<Node> with_bias(const Node& layer, const Matcher& graph) {
  const Node* sum = layer.op == "FULLY_CONNECTED" ? graph.follower(layer.outputs[0], "ADD") : nullptr;
  if (sum == nullptr) return std::nullopt;
  const Value &own = layer.inputs[2], bias = other_operand(*sum, layer.outputs[0]);
  if (!own.is_weight() || *own.known() != Tensor(own.dtype(), own.extents()) || !bias.is_weight() || bias.rank() == 0 ||
      bias.dim(-1) != own.dim(0) || product(bias.shape()) != own.dim(0) || bias.rank() > layer.outputs[0].rank())
    return std::nullopt;
  Node biased = layer;
  biased.inputs[2] = Value::weight(bias.name(), bias.known()->reshaped(own.extents()));
  biased.outputs = sum->outputs;
  return biased;
}

std::optional<Node> with_activation(const Node& layer, const Matcher& graph) {
  if (!is_among(layer.op, {"ADD", "CONV_2D", "CONV_3D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "MUL", "SUB"}))
    return std::nullopt;
  const Node* next = graph.follower(layer.outputs[0]);
  if (next == nullptr || !is_among(next->op, {"RELU", "RELU6", "RELU_N1_TO_1"})) return std::nullopt;
  Node activated = layer;
  activated.attributes.emplace_back("activation", next->op);
  activated.outputs = next->outputs;
  return activated;
}

}  // namespace

void fuse_layers(Graph& graph) { graph = fused(fused(std::move(graph), with_bias), with_activation); }

}  // namespace nncv::tflite
