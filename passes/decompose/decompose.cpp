#include "passes/decompose/decompose.h"

#include "graph/build/translator.h"
#include "graph/walk.h"
#include "passes/decompose/families.h"
#include "passes/fold_constants.h"
#include "reference/reference.h"

namespace nncv {
namespace {

std::optional<std::string> objection_to(const Node& node, const std::function<void(const Node&)>& try_raising) try {
  try_raising(node);
  return std::nullopt;
} catch (const Error& declined) {
  return declined.what();
}

// A target may need as a constant what is known, but computed.
bool resolve_operands(Lowering& op) {
  const auto is_computed = [](const Value& input) { return input.known() != nullptr && !input.is_weight(); };
  if (!std::ranges::any_of(op.inputs(), is_computed)) return false;
  op.become(op.node().op, mapped(op.inputs(), [&](const Value& input) {
              return is_computed(input) ? constant(*input.known()) : input;
            }));
  return true;
}

using Outline = std::vector<std::tuple<std::string, Attributes, std::vector<Type>, int64_t>>;

Outline outline_of(const Graph& graph) {
  Outline outline;
  for_each_node(graph, [&](const Node& node) {
    const Values reads = node.reads();
    outline.emplace_back(node.op, node.attributes, mapped(reads, [](const Value& read) { return Type{read.dtype()}; }),
                         std::ranges::count_if(reads, &Value::is_weight));
  });
  return outline;
}

// Says whether that has changed it.
bool renew(Outline& outline, const Outline& latest) { return std::exchange(outline, latest) != latest; }

}  // namespace

bool apply_decomposition(Lowering& op) {
  static const auto table = [] {
    std::multimap<std::string_view, bool (*)(Lowering&)> by_op;
    for (const auto family : decompose::families)
      for (const auto& [name, apply] : family()) by_op.emplace(name, apply);
    return by_op;
  }();
  const auto [begin, end] = table.equal_range(op.node().op);
  return std::any_of(begin, end, [&](const auto& entry) {
    Lowering attempt = op;  // What one that declines has read must not count as read for the next.
    return entry.second(attempt);
  });
}

Graph decompose_for(Graph graph, const std::function<void(const Node&)>& try_raising, std::string_view target,
                    const std::function<bool(Lowering&)>& own_spelling) {
  Outline before;
  while (true) {
    bool changed = false;
    std::map<std::string, Origin> blockers;
    graph = rewrite(graph, [&](Lowering& op) {
      const auto why = objection_to(op.node(), try_raising);
      if (why && (resolve_operands(op) || fold_weights(op, Growth::forbidden) || (own_spelling && own_spelling(op)) ||
                  apply_decomposition(op) || fold_weights(op, Growth::allowed))) {
        changed = true;
        return;
      }
      if (why) blockers.try_emplace(*why, op.node().origin);
      op.copy();
    });
    // A loop's body is first tried with narrower types, and what changes in such a trial does not last.
    const bool has_loop = std::ranges::any_of(graph.nodes, [](const Node& node) { return !node.subgraphs.empty(); });
    if (changed && (!has_loop || renew(before, outline_of(graph)))) continue;
    throw_errors(mapped(blockers, [&](const auto& blocker) {
      return Diagnostic{Severity::error, code::unsupported, fmt::format("{} cannot hold it: {}", target, blocker.first),
                        blocker.second};
    }));
    return graph;
  }
}

std::vector<Node> parts_of(const Node& node, const std::function<bool(Lowering&)>& rule) {
  if (std::ranges::any_of(node.reads(), [](const Value& value) { return product(value.extents()) == 0; })) return {};
  const TranslationOptions options{{}, reference::evaluate};
  const Graph none;
  Diagnostics unheard;
  Builder builder(options.evaluate);
  Translator translator(options, unheard, builder);
  for (const Value& input : node.reads()) translator.bind(input, input, node.origin);
  Lowering op(translator, none, node);
  if (!rule(op)) return {};

  Graph parts = builder.finish(mapped(node.outputs, [&](const Value& own) { return op.translated(own); }));
  prune(parts);
  for (const auto [result, own] : std::views::zip(parts.outputs, node.outputs)) {
    const auto writes_it = [&](const Node& part) { return std::ranges::contains(part.outputs, result); };
    if (std::ranges::none_of(parts.nodes, writes_it)) return {};
    for (Node& part : parts.nodes)
      for (Values* values : {&part.inputs, &part.outputs}) std::ranges::replace(*values, result, own);
  }
  return std::move(parts.nodes);
}

}  // namespace nncv
