#pragma once

#include "graph/lowering.h"

namespace nncv {

struct OpRule {
  std::string op;
  Rule lower;
};
/// A family of ops gives its rules as one table.
using Rules = std::vector<OpRule>;

/// Rules by op name.
class RuleTable {
 public:
  RuleTable(std::initializer_list<Rules (*)()> families);

  /// Empty if there is none.
  [[nodiscard]] Rule find(const std::string& op) const;
  [[nodiscard]] Texts ops() const;

 private:
  std::map<std::string, Rule> rules_;
};

/// How the models of one format become core.
struct Dialect {
  /// The rule for a node of this model; empty if its op is not supported. The rule may refer to the model.
  Rule (*find_rule)(const Model& model, const Node& node);
  /// The ops that have a rule.
  Texts (*ops)();
  /// The graph that the rules are applied to, where that is not the stored one. It has the same values.
  Graph (*prepare)(const Model& model) = nullptr;
};

/// A format that can be read, and its dialect.
struct Source {
  std::string_view format;
  Dialect dialect;
};
std::span<const Source> sources();

}  // namespace nncv
