#include "converters/decompose/decompose.h"

#include "converters/decompose/families.h"
#include "runner/passes.h"

namespace nncv {
namespace {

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

// A target may need as a constant what is known, but computed.
bool resolve_operands(Lowering& op) {
  const auto is_computed = [](const Value& input) { return input.known() != nullptr && !input.is_weight(); };
  if (!std::ranges::any_of(op.inputs(), is_computed)) return false;
  op.become(op.node().op, mapped(op.inputs(), [&](const Value& input) {
              return is_computed(input) ? constant(*input.known()) : input;
            }));
  return true;
}

}  // namespace

Graph decompose_for(Graph graph, const Objection& objection, std::string_view target) {
  while (true) {
    bool changed = false;
    std::map<std::string, Origin> blockers;
    graph = rewrite(graph, [&](Lowering& op) {
      const auto why = objection(op.node());
      if (why && (resolve_operands(op) || fold_weights(op, Growth::forbidden) || apply_decomposition(op) ||
                  fold_weights(op, Growth::allowed))) {
        changed = true;
        return;
      }
      if (why) blockers.try_emplace(*why, op.node().origin);
      op.copy();
    });
    if (changed) continue;
    throw_errors(mapped(blockers, [&](const auto& blocker) {
      return Diagnostic{Severity::error, code::unsupported, fmt::format("{} cannot hold it: {}", target, blocker.first),
                        blocker.second};
    }));
    return graph;
  }
}

}  // namespace nncv
