#include "inputs/runnable.h"

#include "converters/lower.h"
#include "inputs/inputs.h"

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

bool misfits_only_subgraphs(const Model& model, const Translation& lowered) {
  return status_of(lowered.diagnostics) != Status::fine &&
         std::ranges::all_of(lowered.diagnostics, [&](const Diagnostic& found) {
           return found.severity != Severity::error ||
                  (found.code == code::shape_mismatch &&
                   !std::ranges::contains(model.graph.nodes, found.origin, &Node::origin));
         });
}

}  // namespace

// The shapes that the user has given need not suit a branch that the inputs will not take.
bool waits_for_inputs(const Model& model, const Translation& lowered) {
  return (model.is_reshaped && misfits_only_subgraphs(model, lowered)) || needs_shapes(lowered);
}

Graph lower_for(const Model& model, const Data& inputs) { return lower_for(model, lower(model), inputs); }

Graph lower_for(const Model& model, Translation lowered, const Data& inputs) {
  if (waits_for_inputs(model, lowered) || !meets_assumptions(lowered.graph, inputs))
    return lower_exactly(model, inputs);
  return whole_graph(model, std::move(lowered));
}

Graph lower_exactly(const Model& model, const Data& inputs) {
  Translation lowered = lower(model, types_of(model, inputs));
  return misfits_only_subgraphs(model, lowered) ? lower_for_values(model, inputs)
                                                : whole_graph(model, std::move(lowered));
}

std::optional<Graph> lower_with_free_sizes(const Model& model, std::vector<Type> input_types) {
  throw_errors(model.diagnostics);
  Translation lowered = lower(model, std::move(input_types));
  if (needs_shapes(lowered)) return std::nullopt;
  return whole_graph(model, std::move(lowered));
}

}  // namespace nncv
