#include <ranges>

#include "converters/lower.h"
#include "converters/optional_inputs.h"
#include "graph/base/limits.h"
#include "graph/ops/op.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"
#include "validators/checks/checks.h"
#include "validators/diff/aspects.h"

namespace nncv {
namespace {

bool holds_only_weights(const Model& model) { return model.graph.nodes.empty() && model.graph.inputs.empty(); }

/// A model, with the graph that stands for it.
struct Subject {
  explicit Subject(const Model& source) : model(source), lowered(lower(source)) {}

  [[nodiscard]] bool is_lowered() const { return lowered.graph.outputs.size() == model.graph.outputs.size(); }
  [[nodiscard]] Values typed(const Values& ports) const {
    return mapped(ports, [&](const Value& port) { return Value(port.name(), inferred_type(lowered, port)); });
  }

  const Model& model;
  Translation lowered;
};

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
      return result_;
    }
    const Values inputs_a = a_.typed(a_.model.graph.inputs), inputs_b = b_.typed(b_.model.graph.inputs);
    if (wants("values", result_.values)) result_.values.skipped = compare_values();
    // Values that were compared settle what a difference between two formats' spellings means.
    spelling_counts_ = a_.model.format == b_.model.format || result_.values.skipped;
    if (wants("interface", result_.interface))
      result_.interface.differences = concat(port_differences("input", inputs_a, inputs_b, spelling_counts_),
                                             port_differences("output", a_.typed(a_.model.graph.outputs),
                                                              b_.typed(b_.model.graph.outputs), spelling_counts_));
    if (!result_.interface.skipped) compare_optional_inputs();
    compare_graphs();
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

  [[nodiscard]] Graph graph_of(const Subject& subject) const {
    if (!a_.is_lowered() || !b_.is_lowered()) return subject.model.graph;
    // Formats differ in what they store ready and what they leave to be worked out from weights and shapes.
    return a_.model.format == b_.model.format ? subject.lowered.graph : with_constants_folded(subject.lowered.graph);
  }

  void compare_graphs() {
    const Graph a = graph_of(a_), b = graph_of(b_);
    const Matching matching(a, b, at_ports(inputs_, a.inputs, b.inputs));
    Differences structure = structure_differences(matching, at_ports(outputs_, a.outputs, b.outputs));
    Kinship kinship = a_.model.format == b_.model.format ? Kinship::one_format : Kinship::two_formats;
    if (!spelling_counts_ && !structure.empty()) kinship = Kinship::two_structures;
    for (Difference& difference : structure) difference.counts = spelling_counts_;
    if (wants("structure", result_.structure)) result_.structure.differences = structure;
    if (wants("weights", result_.weights))
      result_.weights.differences =
          weight_differences(weights(a_, a), weights(b_, b), &matching, options_.tolerance, kinship);
  }

  // Within one format, a weight that no node uses is a part of the file too.
  [[nodiscard]] WeightLists weights(const Subject& subject, const Graph& graph) const {
    return {weights_of(graph), a_.model.format == b_.model.format ? subject.model.graph.weights : Values()};
  }

  void narrow_inputs() const {
    Bindings sizes;
    for (const auto& [a, b] : at_ports(inputs_, a_.model.graph.inputs, b_.model.graph.inputs)) {
      if (!a.has_shape()) a.set_type(a.type().with_shape(b.type().shape));
      for (int64_t axis = 0; a.has_shape() && b.has_shape() && axis < std::min(a.rank(), b.rank()); ++axis)
        if (a.dim(axis).is_symbol() && b.dim(axis).is_constant()) sizes.emplace(a.dim(axis).text(), b.dim(axis));
    }
    for (const auto& [input, type] : std::views::zip(a_.model.graph.inputs, types_with(a_.model.graph.inputs, sizes)))
      input.set_type(type);
  }

  [[nodiscard]] Runnable same_run_of_b(const Data& inputs) const {
    Data data(inputs_.size());
    for (const auto& [at_a, at_b] : inputs_) {
      const Value& input = b_.model.graph.inputs[at_b];
      data[at_b] = input.type().is_tensor() ? inputs[at_a].tensor().cast(input.dtype()) : inputs[at_a];
      const auto fits = [](const Dim& size, int64_t extent) { return !size.is_constant() || size == extent; };
      if (input.type().is_tensor() && input.has_shape() &&
          !std::ranges::equal(input.shape(), data[at_b].tensor().extents(), fits))
        fail(code::bad_input, "its input \"{}\" has shape {}, not {}", input.name(), input.shape(),
             data[at_b].tensor().extents());
    }
    return {lower_for(b_.model, data), data};
  }

  // Says why, if they could not be compared.
  std::optional<std::string> compare_values() {
    if (inputs_.size() != b_.model.graph.inputs.size() || outputs_.empty()) return "the interfaces do not fit";
    narrow_inputs();
    std::string_view side = "A";
    const auto run = [&](const Runnable& runnable) {
      const auto bound = limits::bound_loops();
      return options_.runner(runnable.graph, runnable.inputs);
    };
    try {
      const Runnable a = prepare_run(a_.model, options_.inputs);
      side = "B";
      const Runnable b = same_run_of_b(a.inputs);
      if (std::ranges::any_of(concat(a.graph.nodes, b.graph.nodes), has_effect))
        return "a model draws random numbers or calls a server";
      side = "A";
      const Data of_a = run(a);
      side = "B";
      compare_outputs(a, of_a, b, run(b));
      return std::nullopt;
    } catch (const Error& error) {
      // The fault is the command line's.
      if (status_of(error.diagnostics) == Status::usage || (side == "A" && !options_.inputs.files.empty())) throw;
      const Origin& origin = error.diagnostics.front().origin;
      const std::string place = origin.op.empty() ? "" : fmt::format(" at {} \"{}\"", origin.op, origin.node);
      return fmt::format("{} does not run{}: {}", side, place, error.what());
    }
  }

  void compare_outputs(const Runnable& a, const Data& of_a, const Runnable& b, const Data& of_b) {
    Tolerance tolerance = options_.tolerance;
    tolerance.is_quantized = has_trait(a.graph, Trait::rounds) || has_trait(b.graph, Trait::rounds);
    Ports differing;
    for (const auto& [at_a, at_b] : outputs_) {
      const Comparison result = compare(of_b[at_b], of_a[at_a], tolerance, in_a_and_b);
      result_.largest_error = std::max(result_.largest_error, result.largest_error);
      if (!result.difference) continue;
      result_.values.differences.emplace_back(Origin{"output", a.graph.outputs[at_a].name()}, *result.difference);
      differing.emplace_back(at_a, at_b);
    }
    if (!differing.empty())
      result_.first_node =
          first_parting(a, b, at_ports(differing, a.graph.outputs, b.graph.outputs), options_.runner, tolerance);
  }

  Subject a_, b_;
  const DiffOptions& options_;
  Ports inputs_, outputs_;
  bool spelling_counts_ = true;
  Diff result_;
};

}  // namespace

Diff diff(const Model& a, const Model& b, const DiffOptions& options) { return Differ(a, b, options).run(); }

}  // namespace nncv
