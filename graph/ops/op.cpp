#include "graph/ops/op.h"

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

std::vector<std::string_view> core_op_names(Trait trait) {
  std::vector<std::string_view> names;
  for (const auto& [name, op] : all_ops())
    if (op.has(trait)) names.push_back(name);
  return names;
}

Ops declaring(Trait traits, Ints (*mixes)(const Node&), Ops ops) {
  for (Op& op : ops) {
    op.traits = op.traits | traits;
    op.mixes = mixes;
  }
  return ops;
}

}  // namespace nncv
