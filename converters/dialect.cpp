#include "converters/dialect.h"

#include "converters/caffe2/lower.h"
#include "converters/nnp/lower.h"
#include "converters/onnx/lower.h"
#include "converters/paddle/lower.h"
#include "converters/text/core.h"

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

std::span<const Source> sources() {
  static constexpr auto table = std::to_array<Source>({
      {"onnx", {onnx::find_rule, onnx::lowered_ops}},
      {"nnp", {nnp::find_rule, nnp::lowered_ops}},
      {"pdmodel", {paddle::find_rule, paddle::lowered_ops, paddle::prepare}},
      {"pir", {paddle::find_rule, paddle::lowered_pir_ops, paddle::prepare}},
      {"caffe2", {caffe2::find_rule, caffe2::lowered_ops}},
      {"nncv", {text::find_rule, text::lowered_ops}},
  });
  return table;
}

}  // namespace nncv
