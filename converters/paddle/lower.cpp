#include "converters/paddle/lower.h"

namespace nncv::paddle {

Rule find_rule(const Model&, const Node&) { return {}; }
Texts lowered_ops() { return {}; }

}  // namespace nncv::paddle
