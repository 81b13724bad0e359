#include <cmath>

#include "graph/build/emitter.h"
#include "passes/channels.h"
#include "passes/fuse/patterns.h"

namespace nncv {
namespace {

/// A scale and then a shift for each output channel.
struct ChannelMap {
  Reals scales, shifts;
};

std::optional<ChannelMap> map_of_batch_normalization(const Node& node) {
  const AttributeReader attributes(node.attributes);
  if (attributes.flag("training_mode") || !std::ranges::all_of(drop(node.inputs, 1), &Value::is_weight))
    return std::nullopt;
  ChannelMap map{normalizing_scales(node), node.inputs[2].known()->reals()};
  const Reals means = node.inputs[3].known()->reals();
  for (size_t channel = 0; channel < means.size(); ++channel)
    map.shifts[channel] -= means[channel] * map.scales[channel];
  return map;
}

std::optional<ChannelMap> map_of(const Node& node, const Value& x) {
  if (node.op == "BatchNormalization") return map_of_batch_normalization(node);
  if (node.op != "Add" && node.op != "Mul") return std::nullopt;
  const auto values = along_axis(other_operand(node, x), x, 1);
  if (!values) return std::nullopt;
  return node.op == "Add" ? ChannelMap{Reals(values->size(), 1), *values}
                          : ChannelMap{*values, Reals(values->size(), 0)};
}

bool has_own_weights(const Node& node, const Matcher& graph) {
  return (node.op == "Conv" || node.op == "ConvTranspose") && node.outputs[0].has_shape() &&
         node.inputs[1].is_weight() && graph.follower(node.inputs[1]) == &node &&
         (!node.input(2) || node.inputs[2].is_weight()) && bits_of(node.inputs[1].dtype()) >= 32;
}

// A transposed convolution's weight is [in, out / groups, kernel...].
template <class T>
Tensor scaled_weight(const Node& convolution, const Reals& scales) {
  const Tensor& weight = *convolution.inputs[1].known();
  const Ints& extents = weight.extents();
  const bool transposed = convolution.op == "ConvTranspose";
  const int64_t run = product(drop(extents, transposed ? 2 : 1));
  const int64_t per_group = extents[0] / AttributeReader(convolution.attributes).integer("group");
  Tensor scaled(weight.dtype(), extents);
  const T* from = weight.data<T>();
  T* to = scaled.mutable_data<T>();
  for (int64_t row = 0; row * run < weight.count(); ++row) {
    const double scale = scales[transposed ? (row / extents[1] / per_group * extents[1]) + (row % extents[1]) : row];
    for (int64_t k = row * run; k < (row + 1) * run; ++k) to[k] = static_cast<T>(from[k] * scale);
  }
  return scaled;
}

void absorb(Node& convolution, const ChannelMap& map) {
  const Tensor& weight = *convolution.inputs[1].known();
  const int64_t channels = std::ssize(map.scales);
  Reals bias = convolution.input(2) ? convolution.inputs[2].known()->reals() : Reals(channels);
  for (int64_t channel = 0; channel < channels; ++channel)
    bias[channel] = (bias[channel] * map.scales[channel]) + map.shifts[channel];
  convolution.inputs.resize(3);
  convolution.inputs[2] = constant(Tensor::of(weight.dtype(), {channels}, bias));
  if (std::ranges::count(map.scales, 1.0) == channels) return;

  const Tensor scaled = weight.dtype() == DType::float32 ? scaled_weight<float>(convolution, map.scales)
                                                         : scaled_weight<double>(convolution, map.scales);
  convolution.inputs[1] = Value::weight(convolution.inputs[1].name(), scaled);
}

std::optional<Node> with_followers(Statistics statistics, const Node& node, const Matcher& graph) {
  if (!has_own_weights(node, graph)) return std::nullopt;
  Node convolution = node;
  while (const Node* next = graph.follower(convolution.outputs[0])) {
    if (statistics == Statistics::kept && next->op != "Add") break;
    const auto map = map_of(*next, convolution.outputs[0]);
    // An infinite scale would turn each product into infinity or NaN, not just their sum.
    if (!map || !std::ranges::all_of(map->scales, [](double scale) { return std::isfinite(scale); })) break;
    absorb(convolution, *map);
    convolution.outputs = {next->outputs[0]};
  }
  return convolution.outputs != node.outputs ? std::optional(convolution) : std::nullopt;
}

}  // namespace

Graph fold_into_convolutions(Graph graph, Statistics statistics) {
  return fused(std::move(graph), std::bind_front(with_followers, statistics));
}

}  // namespace nncv
