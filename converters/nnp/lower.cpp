#include "converters/nnp/lower.h"

namespace nncv::nnp {

Rule find_rule(const Model&, const Node&) { return {}; }
Texts lowered_ops() { return {}; }

}  // namespace nncv::nnp
