#include "graph/ops/op.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"
#include "validators/checks/checks.h"
#include "validators/checks/size_rules.h"

namespace nncv {
namespace {

// Of a faulty model, the part that could be lowered. All its loose ends count as outputs.
Graph convertible_part(Graph core) {
  if (core.outputs.empty()) {
    const Uses uses(core);
    for (const Node& node : core.nodes)
      for (const Value& result : first(node.outputs, 1))
        if (uses.count(result) == 0 && !result.name().empty()) core.outputs.push_back(result);
  }
  prune(core, has_effect);
  return core;
}

Diagnostics blockers_on_runtime(const ConversionTarget& target, const Model& model) {
  return target.runtime.empty() ? Diagnostics() : target.format->writing.blockers_on(target.runtime, model);
}

// Raising names and retypes the values that it is given, so it gets a graph of its own.
Diagnostics raise_copy(const Graph& core, const Bindings& sizes, Model source, const ConversionTarget& target) try {
  const Graph copy = rewrite(core, &Lowering::copy, types_with(core.inputs, sizes));
  source.graph.outputs = copy.outputs;
  const Model raised = target.format->writing.raise(copy, source, target.options);
  return concat(raised.diagnostics, blockers_on_runtime(target, raised));
} catch (const Error& error) {
  return error.diagnostics;
}

}  // namespace

Diagnostics blockers_for(const ConversionTarget& target, const Model& model, const Translation& lowered) {
  const Graph core = convertible_part(lowered.graph);
  const bool is_copied = target.format->name == model.format && target.options.opset == 0;
  if (is_copied) return blockers_on_runtime(target, model);
  if (core.outputs.empty()) return {};

  Diagnostics blockers = raise_copy(core, {}, model, target);
  if (!std::ranges::contains(blockers, code::needs_shape, &Diagnostic::code)) return blockers;
  // Only with fixed sizes does it show which ops would still block.
  const auto sizes = SizeRules(core.constraints).example(wanted_sizes(core.inputs, 1, 32));
  if (!sizes) return blockers;
  std::erase_if(blockers, [](const Diagnostic& blocker) { return blocker.code != code::needs_shape; });
  for (const Diagnostic& more : raise_copy(core, *sizes, model, target))
    if (!std::ranges::contains(blockers, more)) blockers.push_back(more);
  return blockers;
}

}  // namespace nncv
