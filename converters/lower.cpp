#include "converters/lower.h"

#include "converters/format.h"
#include "graph/walk.h"
#include "passes/evaluations.h"
#include "reference/reference.h"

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

// Absent where the model's own graph will do, which saves a copy.
std::optional<Graph> prepared_graph(const Model& model, const Dialect& dialect) {
  if (dialect.prepare == nullptr && model.unfilled.empty()) return std::nullopt;
  Graph graph = dialect.prepare == nullptr ? model.graph : dialect.prepare(model);
  graph.inputs = concat(graph.inputs, model.unfilled);
  return graph;
}

Translation lower_knowing(const Model& model, std::vector<Type> input_types, ValueMap<Tensor> known_inputs) {
  const Dialect& dialect = format_named(model.format).dialect;
  const auto apply_rule = [&](Lowering& op) {
    for (const auto& [input, tensor] : std::exchange(known_inputs, {})) op.translated(input).set_known(tensor);
    const Rule rule = dialect.find_rule(model, op.node());
    if (!rule) fail(code::unsupported_op, "the op {} is not supported", op.node().op);
    rule(op);
  };
  const bool checks_declarations = input_types.empty() && !model.is_reshaped;
  if (!input_types.empty()) input_types = concat(input_types, mapped(model.unfilled, &Value::type));
  const std::optional<Graph> prepared = prepared_graph(model, dialect);
  const Graph& graph = prepared ? *prepared : model.graph;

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

}  // namespace

Graph whole_graph(const Model& model, Translation lowered) {
  throw_errors(lowered.diagnostics);
  prune(lowered.graph, has_effect);
  return with_evaluations(std::move(lowered.graph), model.evaluations);
}

Translation lower(const Model& model, std::vector<Type> input_types) {
  return lower_knowing(model, std::move(input_types), {});
}

Graph lower_whole(const Model& model, std::vector<Type> input_types) {
  return whole_graph(model, lower(model, std::move(input_types)));
}

Graph lower_for_values(const Model& model, const Data& inputs) {
  std::vector<Type> types = mapped(model.graph.inputs, &Value::type);
  ValueMap<Tensor> known;
  for (size_t k = 0; k < types.size(); ++k) {
    if (!types[k].is_tensor()) continue;
    types[k] = type_of(inputs[k].tensor());
    if (inputs[k].tensor().count() == 1) known.emplace(model.graph.inputs[k], inputs[k].tensor());
  }
  return whole_graph(model, lower_knowing(model, types, known));
}

Type inferred_type(const Translation& lowered, const Value& value) {
  const auto found = lowered.values.find(value);
  return (found == lowered.values.end() || !found->second ? value : found->second).type();
}

}  // namespace nncv
