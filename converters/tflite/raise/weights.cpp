// Finds the smaller type that a float weight was stored in, whatever has rearranged it since.
#include "converters/tflite/raise/stages.h"
#include "graph/base/tables.h"

namespace nncv::tflite {
namespace {

/// The smallest step from `least` on of which each value is a multiple that a signed byte holds. 0 if all are.
std::optional<double> step_of(const Reals& values, double least) {
  constexpr double rounding_error = 1e-4;
  const double largest = std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
  if (largest == 0) return 0;
  for (int top = INT8_MAX; top > 0; --top) {
    const double step = largest / top;
    if (step >= least && std::ranges::all_of(values, [&](double value) {
          return std::abs((value / step) - std::round(value / step)) < rounding_error;
        }))
      return step;
  }
  return std::nullopt;
}

/// The nodes that make a weight from a smaller one, if there is one.
std::vector<Node> decoding_of(const Value& weight, int64_t axis, WeightStorage storage, bool is_for_integer_runtimes) {
  const Value decoded("", weight.type());
  if (const auto bytes = storage.has_bytes ? levels_of(weight, axis) : std::nullopt) {
    const auto dequantizing = [&](const Quantization& how) {
      return make_node("DEQUANTIZE", {bytes->levels}, {decoded}, how.as_attributes(Quantization::Side::input, 0));
    };
    const Reals& scales = bytes->how.scales;
    if (scales.size() == 1 || !is_for_integer_runtimes) return {dequantizing(bytes->how)};
    // TFLite Micro would take the first scale for all.
    const Tensor factors =
        Tensor::of(DType::float32, replaced(Ints(weight.rank(), 1), axis, std::ssize(scales)), scales);
    return {dequantizing({{1}, {0}}), make_node("MUL", {decoded, constant(factors)}, {Value("", weight.type())})};
  }
  if (!storage.has_halves) return {};
  const Tensor halves = weight.known()->cast(DType::float16);
  if (halves.cast(DType::float32) != *weight.known()) return {};
  return {make_node("DEQUANTIZE", {Value::weight(weight.name(), halves)}, {decoded})};
}

}  // namespace

std::optional<StoredLevels> levels_of(const Value& weight, int64_t axis, Reals least_steps) {
  if (!weight.is_weight() || weight.dtype() != DType::float32 || weight.known()->count() == 0) return std::nullopt;
  Reals values = weight.known()->reals();
  const int64_t run = strides_of(weight.extents())[axis];
  least_steps.resize(weight.extents()[axis]);
  const auto common_step = step_of(values, std::ranges::max(least_steps));
  std::vector<Reals> channels(common_step ? 1 : weight.extents()[axis]);
  const auto channel_at = [&](size_t k) { return k / run % channels.size(); };
  for (size_t k = 0; k < values.size() && !common_step; ++k) channels[channel_at(k)].push_back(values[k]);
  Reals steps;
  for (const Reals& channel : channels) {
    const auto step = common_step ? common_step : step_of(channel, least_steps[steps.size()]);
    if (!step) return std::nullopt;
    steps.push_back(static_cast<float>(*step));
  }
  // A channel of zeros still needs a step, and its bias is best served by the finest.
  const double finest = std::ranges::min(mapped(steps, [](double step) { return step > 0 ? step : 1; }));
  for (const auto [step, least] : std::views::zip(steps, least_steps))
    if (step == 0) step = static_cast<float>(std::max(finest, least));
  for (size_t k = 0; k < values.size(); ++k) values[k] = std::round(values[k] / steps[channel_at(k)]);
  return StoredLevels{Value::weight(weight.name(), Tensor::of(DType::int8, weight.extents(), values)),
                      {steps, Ints(steps.size(), 0), common_step ? 0 : axis}};
}

void shrink_weights(Graph& graph, WeightStorage storage) {
  const bool has_integer_ops = rounds_in_integers(graph);
  ValueMap<Value> decoded;
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (Value& input : node.inputs) {
      if (!input.is_weight() || input.dtype() != DType::float32 || input.known()->count() <= Value::small) continue;
      const auto [entry, is_new] = decoded.try_emplace(input, input);
      const int64_t axis = node.op == "DEPTHWISE_CONV_2D" ? 3 : 0;
      for (Node& step : is_new ? decoding_of(input, axis, storage, has_integer_ops) : std::vector<Node>()) {
        step.origin = node.origin;
        entry->second = graph.nodes.emplace_back(std::move(step)).outputs[0];
      }
      input = entry->second;
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace nncv::tflite
