#include "passes/fuse/matcher.h"

#include <map>

#include "graph/ops/inference.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

void expect_own_types(const Node& replacement) {
  Node inferred = replacement;
  Inference::run(inferred);
  const Type &found = inferred.outputs[0].type(), &own = replacement.outputs[0].type();
  if (found.dtype != own.dtype || (found.is_fixed() && own.is_fixed() && found != own))
    throw std::logic_error(fmt::format("a fused {} gives {} in place of {}", replacement.op, found, own));
}

}  // namespace

const Node* Matcher::source(const Value& value, std::string_view op, int64_t uses) const {
  const Node* writer = value ? uses_.writer(value) : nullptr;
  return writer != nullptr && writer->op == op && uses_.count(value) == uses ? writer : nullptr;
}

const Node* Matcher::source(const Node* node, int64_t input, std::string_view op, int64_t uses) const {
  return node != nullptr ? source(node->input(input), op, uses) : nullptr;
}

const Node* Matcher::writer(const Value& value, std::string_view op) const {
  const Node* node = uses_.writer(value);
  return node != nullptr && (op.empty() || node->op == op) ? node : nullptr;
}

const Node* Matcher::follower(const Value& value, std::string_view op) const {
  const Node* reader = value ? uses_.only_reader(value) : nullptr;
  return reader != nullptr && (op.empty() || reader->op == op) ? reader : nullptr;
}

std::optional<double> number_in(const Value& value) {
  if (!value || !value.is_weight() || value.known()->count() != 1) return std::nullopt;
  return value.known()->real();
}

Value other_operand(const Node& node, const Value& operand) { return node.inputs[node.inputs[0] == operand ? 1 : 0]; }

Graph fused(Graph graph, const Pattern& pattern) {
  const Uses uses(graph);
  std::vector<std::pair<Node*, Node>> replacements;
  for (Node& node : graph.nodes)
    if (auto replacement = pattern(node, Matcher(uses))) replacements.emplace_back(&node, std::move(*replacement));
  if (replacements.empty()) return graph;

  HashSet<const Node*> absorbed;
  for (auto& [node, replacement] : replacements) {
    if (replacement.dialect == core_dialect) expect_own_types(replacement);
    if (replacement.outputs != node->outputs) absorbed.insert(uses.writer(replacement.outputs[0]));
    *node = std::move(replacement);
  }
  std::vector<Node> kept;
  for (Node& node : graph.nodes)
    if (!absorbed.contains(&node)) kept.push_back(std::move(node));
  graph.nodes = std::move(kept);
  prune(graph, has_effect);
  return graph;
}

Graph rewrite_matching(const Graph& graph, const Peephole& rule) {
  std::map<const Graph*, Uses> uses;
  return rewrite(graph, [&](Lowering& op) {
    if (!rule(op, Matcher(uses.try_emplace(&op.graph(), op.graph()).first->second))) op.copy();
  });
}

}  // namespace nncv
