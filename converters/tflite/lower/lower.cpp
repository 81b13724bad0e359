#include "converters/tflite/lower/lower.h"

#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

const RuleTable& all_rules() {
  static const RuleTable table{control_flow, detection, elementwise, indexing,   layers,
                               layout,       recurrent, reduction,   resampling, signal};
  return table;
}

}  // namespace

Rule find_rule(const Model& /*model*/, const Node& node) { return all_rules().find(node.op); }

Texts lowered_ops() { return all_rules().ops(); }

}  // namespace nncv::tflite
