#pragma once

#include "graph/build/lowering.h"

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
  Rule (*find_rule)(const Model& model, const Node& node) = nullptr;
  /// The ops that have a rule.
  Texts (*ops)() = nullptr;
  /// The graph that the rules are applied to, where that is not the stored one. It has the same values.
  Graph (*prepare)(const Model& model) = nullptr;
  /// Whether a node is needed even if no output depends on it.
  bool (*has_effect)(const Node& node) = nullptr;
  /// Makes an input of what was taken for a weight, where files do not tell the two apart.
  Value (*expose_input)(Model& model, const std::string& name) = nullptr;
  /// Whether a node may write to an input, whose name then stands for the last write.
  bool overwrites_inputs = false;
  /// Whether a rewrite within the format keeps an op as it is, such as one runtime's own. Null if the format has no
  /// such ops; else its writer takes carried nodes.
  bool (*is_kept)(const Node& node) = nullptr;
};

}  // namespace nncv
