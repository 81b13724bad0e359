// The model's inputs and outputs stay float32, and so does all that follows from shapes and integers alone.
#include "graph/ops/op.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"
#include "passes/quantize/quantizer.h"
#include "passes/simplify/rules.h"

namespace nncv::quantizing {
namespace {

constexpr double largest_half = 65504, least_normal_half = 0x1p-14;
// Other data may reach further than the samples did.
constexpr double headroom = 4;

bool is_float32(const Value& value) { return value && value.type().is_tensor() && value.dtype() == DType::float32; }

/// Those whose type changes with that of the result.
Ints typed_inputs(const Node& node) {
  const Signature& signature = find_op(node.op)->signature;
  Ints inputs = iota(0, std::ssize(node.inputs));
  const bool changes_all = has_trait(node, Trait::weighs);
  std::erase_if(inputs, [&](int64_t k) {
    return !is_float32(node.inputs[k]) || !(changes_all || signature.shares_output_type(k));
  });
  return inputs;
}

bool has_float16_form(const Node& node) {
  const auto is_float32_or_absent = [](const Value& output) { return !output || is_float32(output); };
  if (!node.subgraphs.empty() || has_effect(node) || !std::ranges::all_of(node.outputs, is_float32_or_absent))
    return false;
  const Ints inputs = typed_inputs(node);
  Node narrow = node;
  for (const int64_t k : inputs) narrow.inputs[k] = Value("", {DType::float16, node.inputs[k].type().shape});
  try {
    return !inputs.empty() && find_op(node.op)->signature.check(narrow)[0].dtype == DType::float16;
  } catch (const Error&) {
    return false;
  }
}

class Survey {
 public:
  Survey(const Graph& graph, const Histograms& histograms) : histograms_(histograms) { visit(graph); }

  Quantizer found;

 private:
  void visit(const Graph& graph) {
    for (const Value& input : graph.inputs)
      if (is_float32(input)) data_.insert(input);
    for (const Node& node : graph.nodes) {
      for (const Subgraph& subgraph : node.subgraphs) visit(*subgraph.graph);
      if (!has_trait(node, Trait::reads_shape_only)) visit(node);
    }
  }

  void visit(const Node& node) {
    const Values reads = node.reads();
    const bool carries_data = std::ranges::any_of(reads, [&](const Value& read) {
      return data_.contains(read) || (is_float32(read) && read.is_weight() && read.known()->count() > Value::small);
    });
    if (carries_data) data_.insert(node.outputs.begin(), node.outputs.end());

    // A mask's huge number or a tiny epsilon may matter only for other data, so what it goes into stays wide too.
    const auto extreme = std::ranges::find_if(reads, [&](const Value& read) { return is_extreme(read); });
    if (extreme != reads.end())
      for (const Value& output : node.outputs) (carries_data ? touched_ : extremes_)[output] = magnitude_of(*extreme);

    if (!carries_data || !has_float16_form(node)) return;
    const std::string reason = obstacle_to(concat(picked(node.inputs, typed_inputs(node)), node.outputs));
    if (reason.empty())
      found.layers.push_back(&node);
    else
      found.barred.emplace_back(&node, reason);
  }

  [[nodiscard]] double magnitude_of(const Value& value) const {
    if (extremes_.contains(value)) return extremes_.at(value);
    if (!value.is_weight()) return histograms_.contains(value) ? histograms_.at(value).magnitude() : 0;
    Histogram histogram;
    histogram.add(*value.known());
    return histogram.magnitude();
  }

  [[nodiscard]] bool is_extreme(const Value& value) const {
    if (!is_float32(value) || !value.is_weight()) return extremes_.contains(value);
    const double magnitude = magnitude_of(value);
    return magnitude > largest_half || (magnitude > 0 && magnitude < least_normal_half && value.known()->count() == 1);
  }

  [[nodiscard]] std::string obstacle_to(const Values& values) const {
    for (const Value& value : values) {
      if (!value) continue;
      if (is_extreme(value) || touched_.contains(value))
        return fmt::format("it depends on a constant of size {:.3g}, which float16 cannot hold",
                           touched_.contains(value) ? touched_.at(value) : magnitude_of(value));
      if (!value.is_weight() && magnitude_of(value) * headroom > largest_half)
        return fmt::format("its values reach {:.3g}, and float16 overflows at {}", magnitude_of(value), largest_half);
    }
    return {};
  }

  const Histograms& histograms_;
  /// What depends on the elements of a float input or of a large weight.
  ValueSet data_;
  /// With the size of the constant that each comes from. The second has data.
  ValueMap<double> extremes_, touched_;
};

Graph with_float16(const Graph& graph, const HashSet<const Node*>& chosen) {
  ValueMap<Value> halves;
  const auto half_of = [&](Emitter& op, const Value& wide) {
    if (wide.is_weight() && !halves.contains(wide))
      halves[wide] = Value::weight(wide.name(), wide.known()->cast(DType::float16));
    return halves.contains(wide) ? halves.at(wide) : op.cast(wide, DType::float16);
  };
  return simplifying::without_repetitions(rewrite(graph, [&](Lowering& op) {
    const Node& node = op.node();
    if (!chosen.contains(&node)) return op.copy();
    Values inputs = op.inputs();
    for (const int64_t k : typed_inputs(node)) inputs[k] = half_of(op, inputs[k]);
    const Values results = op.emit_many(op.output_count(), node.op, inputs, node.attributes);
    for (int64_t k = 0; k < op.output_count(); ++k) {
      const Value wide = op.cast(results[k], DType::float32);
      halves[wide] = results[k];
      op.set_output(k, wide);
    }
  }));
}

}  // namespace

Quantizer to_float16(const Graph& graph, const Histograms& histograms) {
  Quantizer quantizer = Survey(graph, histograms).found;
  quantizer.apply = std::bind_front(with_float16, std::cref(graph));
  return quantizer;
}

}  // namespace nncv::quantizing
