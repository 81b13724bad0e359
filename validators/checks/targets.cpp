#include "converters/convert.h"
#include "formats/onnx/schema.h"
#include "graph/numbers.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "runner/passes.h"
#include "validators/checks/checks.h"
#include "validators/checks/size_rules.h"

namespace nncv {
namespace {

ConvertOptions options_for(const std::string& target) {
  const size_t colon = target.find(':');
  ConvertOptions options{target.substr(0, colon)};
  if (colon == std::string::npos) return options;
  options.opset = parse_number<int>(target.substr(colon + 1)).value_or(0);
  if (options.format != "onnx" || options.opset < onnx::oldest_written_opset || options.opset > onnx::newest_opset)
    fail(code::usage, "--target takes a format, or onnx:{} to onnx:{}, not \"{}\"", onnx::oldest_written_opset,
         onnx::newest_opset, target);
  return options;
}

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

// Raising names and retypes the values that it is given, so it gets a graph of its own.
Diagnostics raise_copy(const Graph& core, const Bindings& sizes, Model source, const ConvertOptions& options) try {
  const Graph copy = rewrite(core, &Lowering::copy, types_with(core.inputs, sizes));
  source.graph.outputs = copy.outputs;
  return find_target(options.format, {}).raise(copy, source, options).diagnostics;
} catch (const Error& error) {
  return error.diagnostics;
}

}  // namespace

void check_target_name(const std::string& target) { find_target(options_for(target).format, {}); }

Diagnostics blockers_for(const std::string& target, const Model& model, const Translation& lowered) {
  const ConvertOptions options = options_for(target);
  const Graph core = convertible_part(lowered.graph);
  const bool is_copied = find_target(options.format, {}).format == model.format && options.opset == 0;
  if (is_copied || core.outputs.empty()) return {};

  Diagnostics blockers = raise_copy(core, {}, model, options);
  if (!std::ranges::contains(blockers, code::needs_shape, &Diagnostic::code)) return blockers;
  // Only with fixed sizes does it show which ops would still block.
  const auto sizes = SizeRules(core.constraints).example(wanted_sizes(core.inputs, 1, 32));
  if (!sizes) return blockers;
  std::erase_if(blockers, [](const Diagnostic& blocker) { return blocker.code != code::needs_shape; });
  for (const Diagnostic& more : raise_copy(core, *sizes, model, options))
    if (!std::ranges::contains(blockers, more)) blockers.push_back(more);
  return blockers;
}

}  // namespace nncv
