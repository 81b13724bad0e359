#include "converters/lower.h"

#include "converters/format.h"
#include "graph/ops/op.h"
#include "graph/walk.h"
#include "passes/evaluations.h"
#include "reference/reference.h"

namespace nncv {
namespace {

std::string name_with_domain(const Model& model, const Dialect& dialect, const Node& node) {
  const bool has_domain = dialect.is_kept != nullptr && node.dialect != model.format;
  return has_domain ? fmt::format("{}::{}", node.dialect, node.op) : node.op;
}

// One line for each op that blocks, however often it stands, and also behind another fault.
Diagnostics unsupported_ops(const Model& model, const Graph& graph, const Dialect& dialect) {
  std::map<std::string, std::vector<Origin>> blockers;
  for_each_node(graph, [&](const Node& node) {
    if (!dialect.find_rule(model, node)) blockers[name_with_domain(model, dialect, node)].push_back(node.origin);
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

// An unknown op's result may have no declared type. Its partner in a sum or a product tells which it must have.
bool settle_types(const Lowering& op) {
  const Op* core = find_op(op.node().op);
  const Values inputs = op.inputs();
  const auto is_untyped = [](const Value& value) { return value && value.dtype() == DType::undefined; };
  for (int64_t k = 0; core != nullptr && k < std::ssize(inputs); ++k)
    for (int64_t other = 0; is_untyped(inputs[k]) && other < std::ssize(inputs); ++other)
      if (inputs[other] && core->signature.share_type(k, other)) inputs[k].set_type({inputs[other].dtype()});
  return op.node().op == "Identity" || std::ranges::none_of(inputs, is_untyped);
}

void lower_or_carry(Lowering& op, const Rule& rule, bool is_kept) {
  if (!op.node().subgraphs.empty()) {
    if (!rule) fail(code::unsupported_op, "the op {} is not supported, and has subgraphs", op.node().op);
    return rule(op);
  }
  if (!rule || !settle_types(op)) return op.carry();
  try {
    rule(op);
    if (is_kept) op.carry(mapped(op.node().outputs, [&](const Value& old) { return op.translated(old); }));
  } catch (const Error& error) {
    // What follows an unknown op may have no known rank.
    if (status_of(error.diagnostics) == Status::bug ||
        (!is_kept && status_of(error.diagnostics) != Status::unsupported))
      throw;
    op.carry();
  }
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

Translation lower_carrying(const Model& model, std::vector<Type> input_types) {
  const Dialect& dialect = format_named(model.format).dialect;
  const auto apply_rule = [&](Lowering& op) {
    lower_or_carry(op, dialect.find_rule(model, op.node()), dialect.is_kept(op.node()));
  };
  Translation lowered =
      translate(model.graph, {apply_rule, reference::evaluate, std::move(input_types), model.versions});
  lowered.diagnostics = concat(model.diagnostics, lowered.diagnostics);
  return lowered;
}

bool has_ops_to_carry(const Model& model) {
  const Dialect& dialect = format_named(model.format).dialect;
  if (dialect.is_kept == nullptr) return false;
  bool found = false;
  const auto look = [&](const Node& node) { found |= dialect.is_kept(node) || !dialect.find_rule(model, node); };
  for_each_node(model.graph, look);
  for (const Function& function : model.functions) for_each_node(function.body, look);
  return found;
}

Graph without_meanings(Graph graph) {
  change_each_graph(graph, [](Graph& one) {
    for (Node& node : one.nodes)
      if (is_carried(node)) node.captures.clear();
    prune(one, has_effect);
  });
  return graph;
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
