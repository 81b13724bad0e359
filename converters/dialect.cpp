#include "converters/dialect.h"

namespace nncv {

RuleTable::RuleTable(std::initializer_list<Rules (*)()> families) {
  for (const auto family : families)
    for (OpRule& rule : family()) rules_[rule.op] = std::move(rule.lower);
}

Rule RuleTable::find(const std::string& op) const {
  const auto found = rules_.find(op);
  return found == rules_.end() ? Rule() : found->second;
}

Texts RuleTable::ops() const {
  return mapped(rules_, [](const auto& entry) { return entry.first; });
}

}  // namespace nncv
