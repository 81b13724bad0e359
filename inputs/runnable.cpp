#include "inputs/runnable.h"

#include "converters/lower.h"
#include "graph/base/context.h"
#include "inputs/inputs.h"
#include "inputs/random.h"

namespace nncv {
namespace {

std::vector<Type> types_of(const Model& model, const Data& inputs) {
  return mapped(iota(0, std::ssize(inputs)), [&](int64_t k) {
    const Type& declared = model.graph.inputs[k].type();
    return declared.is_tensor() ? type_of(inputs[k].tensor()) : declared;
  });
}

// Throws its errors, unless they may go away once the shapes are known.
bool needs_shapes(const Translation& lowered) {
  if (std::ranges::contains(lowered.diagnostics, code::needs_shape, &Diagnostic::code)) return true;
  throw_errors(lowered.diagnostics);
  return false;
}

// The shapes that the user has given need not suit a branch that the inputs will not take.
bool misfits_only_subgraphs(const Model& model, const Translation& lowered) {
  if (!model.is_reshaped || status_of(lowered.diagnostics) == Status::fine) return false;
  return std::ranges::all_of(lowered.diagnostics, [&](const Diagnostic& found) {
    return found.severity != Severity::error ||
           (found.code == code::shape_mismatch &&
            !std::ranges::contains(model.graph.nodes, found.origin, &Node::origin));
  });
}

Graph fitted_graph(const Model& model, Translation lowered, const Data& inputs) {
  if (needs_shapes(lowered) || !meets_assumptions(lowered.graph, inputs))
    return lower_whole(model, types_of(model, inputs));
  return whole_graph(model, std::move(lowered));
}

}  // namespace

Runnable prepare_run(const Model& model, const InputOptions& options) {
  throw_errors(model.diagnostics);
  return prepare_run(model, lower(model), options);
}

Runnable prepare_run(const Model& model, Translation lowered, const InputOptions& options) {
  Context::current().draws.seed(options.seed);
  const bool waits_for_branch = misfits_only_subgraphs(model, lowered);
  if (!waits_for_branch) needs_shapes(lowered);  // A fault of the model comes before any of its inputs.

  const std::vector<std::optional<Datum>> given = read_inputs(model, options);
  for (size_t k = 0; k < given.size() && !options.random; ++k)
    if (const Value& input = model.graph.inputs[k]; !given[k])
      fail(code::usage, "the input \"{}\", {}, is not given; pass -i FILE, or --random", input.name(), input.type());
  const bool is_complete = std::ranges::all_of(given, &std::optional<Datum>::has_value);
  Data inputs = is_complete ? mapped(given, [](const auto& datum) { return *datum; })
                            : random_inputs(lowered.graph, given, options.seed);
  Graph graph = waits_for_branch ? lower_for_values(model, inputs) : fitted_graph(model, std::move(lowered), inputs);
  return {std::move(graph), std::move(inputs)};
}

Graph lower_for(const Model& model, const Data& inputs) { return fitted_graph(model, lower(model), inputs); }

std::optional<Graph> lower_with_free_sizes(const Model& model) {
  throw_errors(model.diagnostics);
  Translation lowered = lower(model);
  if (needs_shapes(lowered)) return std::nullopt;
  return whole_graph(model, std::move(lowered));
}

bool meets_assumptions(const Graph& graph, const Data& inputs) {
  const auto sizes = bind_symbols(graph.inputs, {inputs.begin(), inputs.end()});
  return sizes && std::ranges::none_of(*sizes, [](const auto& entry) { return entry.second == 0; }) &&
         std::ranges::none_of(graph.constraints,
                              [&](const Constraint& constraint) { return constraint.holds(*sizes) == Truth::no; });
}

}  // namespace nncv
