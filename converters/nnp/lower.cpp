#include "converters/nnp/lower.h"

#include "converters/nnp/families.h"

namespace nncv::nnp {
namespace {

const RuleTable& table() {
  static const RuleTable rules = {activations, arithmetic, layers, layout, normalization, pooling, reduction, shapes};
  return rules;
}

}  // namespace

Rule find_rule(const Model&, const Node& node) { return table().find(node.op); }
Texts lowered_ops() { return table().ops(); }

}  // namespace nncv::nnp
