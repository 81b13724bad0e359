#include <ranges>

#include "converters/lower.h"
#include "converters/optional_inputs.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"
#include "validators/checks/checks.h"
#include "validators/diff/aspects.h"

namespace nncv {
namespace {

bool holds_only_weights(const Model& model) { return model.graph.nodes.empty() && model.graph.inputs.empty(); }

/// A model, with the graph that stands for it.
struct Side {
  explicit Side(const Model& source) : model(source), lowered(lower(source)) {}

  [[nodiscard]] bool is_lowered() const { return lowered.graph.outputs.size() == model.graph.outputs.size(); }
  [[nodiscard]] Values typed(const Values& ports) const {
    return mapped(ports, [&](const Value& port) { return Value(port.name(), inferred_type(lowered, port)); });
  }

  [[nodiscard]] std::pair<Model, Translation> with_ports(const Ints& inputs, const Ints& outputs) const {
    std::pair copy(model, lowered);
    for (Graph* graph : {&copy.first.graph, &copy.second.graph}) {
      graph->inputs = concat(picked(graph->inputs, inputs), drop(graph->inputs, std::ssize(inputs)));
      if (!graph->outputs.empty()) graph->outputs = picked(graph->outputs, outputs);
    }
    return copy;
  }

  const Model& model;
  Translation lowered;
};

Ints firsts(const Ports& ports) { return mapped(ports, &Ports::value_type::first); }
Ints seconds(const Ports& ports) { return mapped(ports, &Ports::value_type::second); }

// A model that cannot be lowered keeps its functions, whose bodies its graph does not show.
Differences function_differences(const Model& a, const Model& b) {
  const auto name_of = [](const Function& function) { return function.dialect + "::" + function.body.name; };
  if (mapped(a.functions, name_of) != mapped(b.functions, name_of) || a.versions != b.versions)
    return {{{"model", a.graph.name}, "the two have other opsets or functions"}};
  Differences found;
  for (const auto& [one, other] : std::views::zip(a.functions, b.functions)) {
    const auto paired = [&](Values Graph::* ports) {
      return at_ports(pair_ports(one.body.*ports, other.body.*ports), one.body.*ports, other.body.*ports);
    };
    const Matching matching(one.body, other.body, paired(&Graph::inputs));
    found = concat(found, structure_differences(matching, paired(&Graph::outputs)));
    if (one.attributes != other.attributes)
      found.emplace_back(Origin{"function", one.body.name}, "its defaults differ");
  }
  return found;
}

class Differ {
 public:
  Differ(const Model& a, const Model& b, const DiffOptions& options)
      : a_(a),
        b_(b),
        options_(options),
        inputs_(pair_ports(a.graph.inputs, b.graph.inputs)),
        outputs_(pair_ports(a.graph.outputs, b.graph.outputs)) {}

  Diff run() {
    if (holds_only_weights(a_.model) || holds_only_weights(b_.model)) {
      result_.interface.skipped = result_.structure.skipped = result_.values.skipped = "a file holds only weights";
      if (wants("weights", result_.weights))
        result_.weights.differences = weight_differences({{}, a_.model.graph.weights}, {{}, b_.model.graph.weights},
                                                         nullptr, options_.tolerance, Kinship::one_format);
      result_.is_decided = !result_.weights.skipped;
      return result_;
    }
    const Values inputs_a = a_.typed(a_.model.graph.inputs), inputs_b = b_.typed(b_.model.graph.inputs);
    if (wants("values", result_.values)) run_both();
    // Values that were compared settle what a difference between two formats' spellings means.
    spelling_counts_ = a_.model.format == b_.model.format || result_.values.skipped;
    if (wants("interface", result_.interface))
      result_.interface.differences = concat(port_differences("input", inputs_a, inputs_b, spelling_counts_),
                                             port_differences("output", a_.typed(a_.model.graph.outputs),
                                                              b_.typed(b_.model.graph.outputs), spelling_counts_));
    if (!result_.interface.skipped) compare_optional_inputs();
    wants("structure", result_.structure);
    if (wants("weights", result_.weights) || !result_.structure.skipped) compare_graphs();
    result_.is_decided = is_decided();
    return result_;
  }

 private:
  bool wants(const std::string& name, Aspect& aspect) const {
    if (std::ranges::contains(options_.ignored, name)) aspect.skipped = "it is ignored";
    return !aspect.skipped;
  }

  void compare_optional_inputs() {
    const Texts a = optional_input_names(a_.model), b = optional_input_names(b_.model);
    for (const std::string& name : concat(a, b))
      if (const bool is_in_a = std::ranges::contains(a, name); is_in_a != std::ranges::contains(b, name))
        result_.interface.differences.emplace_back(
            Origin{"input", name}, fmt::format("it is an optional input only in {}", is_in_a ? "A" : "B"),
            spelling_counts_);
  }

  [[nodiscard]] Graph graph_of(const Side& subject) const {
    if (!a_.is_lowered() || !b_.is_lowered()) return subject.model.graph;
    // Formats differ in what they store ready and what they leave to be worked out from weights and shapes.
    return a_.model.format == b_.model.format ? subject.lowered.graph : with_constants_folded(subject.lowered.graph);
  }

  void compare_graphs() {
    const Graph a = graph_of(a_), b = graph_of(b_);
    const Matching matching(a, b, at_ports(inputs_, a.inputs, b.inputs));
    Differences structure = structure_differences(matching, at_ports(outputs_, a.outputs, b.outputs));
    if (!a_.is_lowered() || !b_.is_lowered()) structure = concat(structure, function_differences(a_.model, b_.model));
    Kinship kinship = a_.model.format == b_.model.format ? Kinship::one_format : Kinship::two_formats;
    if (!spelling_counts_ && !structure.empty()) kinship = Kinship::two_structures;
    for (Difference& difference : structure) difference.counts = spelling_counts_;
    if (!result_.structure.skipped) result_.structure.differences = structure;
    if (!result_.weights.skipped)
      result_.weights.differences =
          weight_differences(weights(a_, a), weights(b_, b), &matching, options_.tolerance, kinship);
  }

  // Within one format, a weight that no node uses is a part of the file too.
  [[nodiscard]] WeightLists weights(const Side& subject, const Graph& graph) const {
    return {weights_of(graph), a_.model.format == b_.model.format ? subject.model.graph.weights : Values()};
  }

  // Says whether it changed any.
  [[nodiscard]] bool narrow_inputs() const {
    const std::vector<Type> before = mapped(a_.model.graph.inputs, &Value::type);
    Bindings sizes;
    for (const auto& [a, b] : at_ports(inputs_, a_.model.graph.inputs, b_.model.graph.inputs)) {
      if (!a.has_shape()) a.set_type(a.type().with_shape(b.type().shape));
      for (int64_t axis = 0; a.has_shape() && b.has_shape() && axis < std::min(a.rank(), b.rank()); ++axis)
        if (a.dim(axis).is_symbol() && b.dim(axis).is_constant()) sizes.emplace(a.dim(axis).text(), b.dim(axis));
    }
    for (const auto& [input, type] : std::views::zip(a_.model.graph.inputs, types_with(a_.model.graph.inputs, sizes)))
      input.set_type(type);
    return before != mapped(a_.model.graph.inputs, &Value::type);
  }

  void run_both() {
    const size_t count = inputs_.size();
    if (count != a_.model.graph.inputs.size() || count != b_.model.graph.inputs.size() || outputs_.empty()) {
      result_.values.skipped = "the interfaces do not fit";
      return;
    }
    const bool is_narrowed = narrow_inputs();
    auto [a, lowered_a] = a_.with_ports(firsts(inputs_), firsts(outputs_));
    auto [b, lowered_b] = b_.with_ports(seconds(inputs_), seconds(outputs_));
    compare_values(a, is_narrowed ? lower(a) : std::move(lowered_a), b, std::move(lowered_b), options_, result_);
  }

  // With no values, only the very same graph with the very same weights is proof.
  [[nodiscard]] bool is_decided() const {
    if (!result_.values.skipped) return true;
    if (!std::ranges::contains(options_.ignored, "values"))
      return !result_.structure.skipped && !result_.weights.skipped;
    return !result_.interface.skipped || !result_.structure.skipped || !result_.weights.skipped;
  }

  Side a_, b_;
  const DiffOptions& options_;
  Ports inputs_, outputs_;
  bool spelling_counts_ = true;
  Diff result_;
};

}  // namespace

double Diff::largest_error() const {
  double largest = 0;
  for (const TensorReport& output : outputs)
    largest = std::max(largest, output.closeness.largest_difference().value_or(0));
  return largest;
}

Diff diff(const Model& a, const Model& b, const DiffOptions& options) { return Differ(a, b, options).run(); }

}  // namespace nncv
