// Products, and for int8 convolutions too, are spelled as runtimes fuse them. Other layers only store bytes.
#include <cmath>
#include <map>

#include "passes/fuse/matcher.h"
#include "passes/quantize/placement.h"
#include "passes/quantize/quantizer.h"
#include "passes/quantize/weights.h"
#include "passes/simplify/rules.h"

namespace nncv::quantizing {
namespace {

bool is_product(const Node& node) { return node.op == "MatMul" || node.op == "Gemm"; }

/// Makes a Gemm of a plain product, or leaves a MatMul's as it is.
Value as_its_product(Lowering& op, const std::function<Value(const Value& x)>& multiply) {
  if (op.node().op == "MatMul") return multiply(op.input(0));
  const auto scaled = [&](const Value& term, double factor) { return factor == 1 ? term : op.mul(term, factor); };
  const Value y =
      scaled(multiply(op.flag("transA") ? op.transpose(op.input(0), {1, 0}) : op.input(0)), op.real("alpha"));
  return op.optional_input(2) && op.real("beta") != 0 ? op.add(y, scaled(op.input(2), op.real("beta"))) : y;
}

class IntegerRewrite {
 public:
  IntegerRewrite(const Graph& graph, Kind kind, Histograms histograms, Activations activations)
      : graph_(graph), kind_(kind), histograms_(std::move(histograms)), activations_(activations) {
    find_layers(graph);
  }

  Graph apply(const HashSet<const Node*>& chosen) {
    HashSet<const Node*> integer_layers;
    for (const Node* layer : chosen)
      if (is_calibrated(*layer)) integer_layers.insert(layer);
    in_bytes_ = results_in_bytes(graph_, integer_layers);

    return simplifying::without_repetitions(rewrite_matching(graph_, [&](Lowering& op, const Matcher& graph) {
      const Node& node = op.node();
      const bool is_chosen = chosen.contains(&node),
                 gives_bytes = !node.outputs.empty() && in_bytes_.contains(node.outputs[0]);
      if (!is_chosen && !gives_bytes) return false;
      Values results = is_chosen ? quantized(op, graph.uses()) : with_inputs(op, op.inputs());
      if (gives_bytes) results[0] = rounded(op, results[0], coding_of(node.outputs[0], graph.uses()));
      op.set_outputs(results);
      return true;
    }));
  }

  Layers layers;

 private:
  struct Coding {
    Value scale, zero;
  };

  void find_layers(const Graph& graph) {
    const Uses uses(graph);
    for (const Node& node : graph.nodes) {
      for (const Subgraph& subgraph : node.subgraphs) find_layers(*subgraph.graph);
      for (int64_t k = 0; k < std::ssize(node.inputs); ++k)
        if (const auto weight = Weight::of(node, k, uses)) weights_[&node].emplace(k, *weight);
      if (weights_.contains(&node)) layers.push_back(&node);
    }
  }

  // No sample may have reached a layer in a branch.
  [[nodiscard]] bool is_calibrated(const Node& layer) const {
    return kind_ == Kind::int8 && (is_product(layer) || layer.op == "Conv") && histograms_.contains(layer.inputs[0]) &&
           histograms_.contains(layer.outputs[0]);
  }

  static Values with_inputs(Lowering& op, const Values& inputs) {
    return op.emit_many(op.output_count(), op.node().op, inputs, op.node().attributes);
  }

  Values quantized(Lowering& op, const Uses& uses) {
    const Node& node = op.node();
    const Weight& weight = weights_.at(&node).begin()->second;
    if (is_calibrated(node)) return between_pairs(op, weight, uses);
    if (node.op == "Gather") return {looked_up(op, bytes_of(weight))};
    if (is_product(node) && kind_ != Kind::int8) {
      const Weight matrix = weight.channel_axis() == 1 ? weight : weight.transposed();
      return {as_its_product(op, [&](const Value& x) {
        return kind_ == Kind::int4 ? op.matmul(x, nibbles_of(matrix).dequantized(op))
                                   : dynamic_product(op, x, bytes_of(matrix));
      })};
    }
    Values inputs = op.inputs();
    for (const auto& [k, stored] : weights_.at(&node)) inputs[k] = bytes_of(stored).dequantized(op);
    return with_inputs(op, inputs);
  }

  // A runtime would dequantize a whole table at each run.
  static Value looked_up(Lowering& op, const Rounded& table) {
    const Value scales =
        Value::weight(table.scales.name(), table.scales.known()->reshaped({table.scales.extents()[0], 1}));
    return op.mul(op.cast(op.gather(table.integers, op.input(1), 0), DType::float32),
                  op.gather(scales, op.input(1), 0));
  }

  static Value dynamic_product(Emitter& op, const Value& x, const Rounded& matrix) {
    const Values bytes = op.emit_many(3, "DynamicQuantizeLinear", {x});
    const Value sums = op.emit("MatMulInteger", {bytes[0], matrix.integers, bytes[2], matrix.zeros});
    return op.mul(op.cast(sums, DType::float32), op.mul(bytes[1], matrix.scales));
  }

  Values between_pairs(Lowering& op, const Weight& weight, const Uses& uses) {
    const Value& x = op.node().inputs[0];
    const Coding coding = coding_of(x, uses);
    Values inputs = op.inputs();
    if (!in_bytes_.contains(x)) inputs[0] = rounded(op, inputs[0], coding);

    const Value bias = op.optional_input(2);
    const int64_t channels = weight.extents()[weight.channel_axis()];
    Reals shifts = bias && bias.is_weight() && bias.extents() == Ints{channels} ? bias.known()->reals() : Reals();
    if (!std::ranges::all_of(shifts, [](double shift) { return std::isfinite(shift); })) shifts.clear();
    // A bias counts in steps of the sums, and must leave room for those in 32 bits.
    const double x_scale = coding.scale.known()->real();
    const Rounded& bytes =
        bytes_of(weight, mapped(shifts, [&](double shift) { return std::abs(shift) / x_scale / 0x1p30; }));
    inputs[1] = bytes.dequantized(op);
    if (!shifts.empty()) {
      const Tensor steps =
          Tensor::of(DType::float32, {channels},
                     mapped(bytes.scales.known()->reals(), [&](double scale) { return scale * x_scale; }));
      std::ranges::transform(shifts, steps.reals(), shifts.begin(),
                             [](double shift, double step) { return step > 0 ? std::rint(shift / step) : 0; });
      inputs[2] =
          Rounded{Value::weight(bias.name(), Tensor::of(DType::int32, {channels}, shifts)), constant(steps), Value(), 0}
              .dequantized(op);
    }
    return with_inputs(op, inputs);
  }

  static Value rounded(Emitter& op, const Value& x, const Coding& coding) {
    const Value bytes = op.emit("QuantizeLinear", {x, coding.scale, coding.zero});
    return op.emit("DequantizeLinear", {bytes, coding.scale, coding.zero});
  }

  Coding coding_of(const Value& value, const Uses& uses) {
    const Value source = source_of_range(value, uses);
    if (codings_.contains(source)) return codings_.at(source);
    const auto [low, high] = histograms_[histograms_.contains(source) ? source : value].range_for_bytes();
    const bool is_signed = activations_ == Activations::signed_around_zero;
    const double step = is_signed ? std::max(-low, high) / INT8_MAX : (high - low) / UINT8_MAX;
    const double scale = std::isnormal(static_cast<float>(step)) ? step : 1;
    return codings_[source] = {scalar(DType::float32, scale),
                               is_signed ? scalar(DType::int8, 0) : scalar(DType::uint8, std::rint(-low / scale))};
  }

  // Each weight is rounded once, for all its readers and all trials.
  const Rounded& remembered(const Weight& weight, const Reals& settings, const std::function<Rounded()>& round) {
    const Recipe recipe{weight.stored.identity(), concat(weight.order, weight.summing_order), settings};
    if (!rounded_.contains(recipe)) rounded_.emplace(recipe, round());
    return rounded_.at(recipe);
  }
  const Rounded& bytes_of(const Weight& weight, const Reals& least_scales = {}) {
    return remembered(weight, concat({8.0, weight.is_summed_in_pairs ? 1.0 : 0.0}, least_scales),
                      [&] { return in_bytes(weight, least_scales); });
  }
  const Rounded& nibbles_of(const Weight& weight) {
    return remembered(weight, {4}, [&] { return in_nibbles(weight); });
  }

  using Recipe = std::tuple<const void*, Ints, Reals>;

  const Graph& graph_;
  Kind kind_;
  Histograms histograms_;
  Activations activations_;
  /// By the layer's input.
  HashMap<const Node*, std::map<int64_t, Weight>> weights_;
  std::map<Recipe, Rounded> rounded_;
  ValueMap<Coding> codings_;
  ValueSet in_bytes_;
};

}  // namespace

Quantizer to_integers(const Graph& graph, Kind kind, Histograms histograms, Activations activations) {
  const auto rewriting = std::make_shared<IntegerRewrite>(graph, kind, std::move(histograms), activations);
  return {rewriting->layers, {}, std::bind_front(&IntegerRewrite::apply, rewriting)};
}

}  // namespace nncv::quantizing
