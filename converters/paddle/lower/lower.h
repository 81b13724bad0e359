#pragma once

#include "converters/dialect.h"

namespace nncv::paddle {

/// A ProgramDesc or a PIR program in the one form that the rules take: ProgramDesc's ops, with explicit control flow.
Graph prepare(const Model& model);

Rule find_rule(const Model& model, const Node& node);
Texts lowered_ops();
Texts lowered_pir_ops();

}  // namespace nncv::paddle
