#include "converters/lower.h"

#include "converters/dialect.h"
#include "graph/walk.h"
#include "runner/reference/reference.h"

namespace nncv {
namespace {

// One line for each op that blocks, however often it stands, and also behind another fault.
Diagnostics unsupported_ops(const Model& model, const Graph& graph, const Dialect& dialect) {
  std::map<std::string, std::vector<Origin>> blockers;
  for_each_node(graph, [&](const Node& node) {
    if (!dialect.find_rule(model, node)) blockers[node.op].push_back(node.origin);
  });
  return mapped(blockers, [](const auto& entry) {
    const auto& [op, origins] = entry;
    const std::string count = origins.size() > 1 ? fmt::format(", and {} nodes use it", origins.size()) : "";
    return Diagnostic{Severity::error, code::unsupported_op, fmt::format("the op {} is not supported{}", op, count),
                      origins[0]};
  });
}

}  // namespace

Translation lower(const Model& model, std::vector<Type> input_types) {
  const Dialect& dialect = std::ranges::find(sources(), model.format, &Source::format)->dialect;
  const auto apply_rule = [&](Lowering& op) {
    const Rule rule = dialect.find_rule(model, op.node());
    if (!rule) fail(code::unsupported_op, "the op {} is not supported", op.node().op);
    rule(op);
  };
  const bool checks_declarations = input_types.empty() && !model.is_reshaped;
  if (!input_types.empty()) input_types = concat(input_types, mapped(model.unfilled, &Value::type));
  Graph graph = dialect.prepare == nullptr ? model.graph : dialect.prepare(model);
  graph.inputs = concat(graph.inputs, model.unfilled);

  Translation lowered =
      translate(graph, {apply_rule, reference::evaluate, std::move(input_types), model.versions, checks_declarations});
  const Diagnostics blockers = unsupported_ops(model, graph, dialect);
  std::erase_if(lowered.diagnostics, [&](const Diagnostic& found) {
    return found.code == code::unsupported_op &&
           std::ranges::contains(blockers, found.origin.op, [](const Diagnostic& listed) { return listed.origin.op; });
  });
  lowered.diagnostics = concat(concat(model.diagnostics, lowered.diagnostics), blockers);
  return lowered;
}

Graph lower_whole(const Model& model, std::vector<Type> input_types) {
  Translation lowered = lower(model, std::move(input_types));
  throw_errors(lowered.diagnostics);
  prune(lowered.graph, has_effect);
  return std::move(lowered.graph);
}

Type inferred_type(const Translation& lowered, const Value& value) {
  const auto found = lowered.values.find(value);
  return (found == lowered.values.end() || !found->second ? value : found->second).type();
}

}  // namespace nncv
