#include "graph/op.h"

#include "graph/ops/families.h"

namespace nncv {
namespace {

const std::map<std::string_view, Op>& all_ops() {
  static const auto table = [] {
    std::map<std::string_view, Op> by_name;
    for (const auto family : ops::families)
      for (Op& op : family()) by_name.emplace(op.name, std::move(op));
    return by_name;
  }();
  return table;
}

}  // namespace

const Op* find_op(std::string_view name) {
  const auto found = all_ops().find(name);
  return found == all_ops().end() ? nullptr : &found->second;
}

std::vector<std::string_view> core_op_names() {
  return mapped(all_ops(), [](const auto& entry) { return entry.first; });
}

bool has_effect(const Node& node) {
  const Op* op = node.dialect == core_dialect ? find_op(node.op) : nullptr;
  return (op != nullptr && op->trait == Trait::has_effect) ||
         std::ranges::any_of(node.subgraphs, [](const Subgraph& subgraph) {
           return std::ranges::any_of(subgraph.graph->nodes, has_effect);
         });
}

}  // namespace nncv
