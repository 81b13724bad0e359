#include "converters/nnp/lower/lower.h"

#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

const RuleTable& table() {
  static const RuleTable rules = {
      activations,         arithmetic, augmentation, detection,     indexing, layers,       layout,
      linear_quantization, losses,     matrices,     normalization, pooling,  quantization, random,
      recurrent,           reduction,  resampling,   shapes,        signal};
  return rules;
}

}  // namespace

Rule find_rule(const Model&, const Node& node) { return table().find(node.op); }
Texts lowered_ops() { return table().ops(); }

}  // namespace nncv::nnp
