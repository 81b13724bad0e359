#pragma once

#include "graph/model.h"

namespace nncv::cpu {

/// Writes coarse ops and float16 ones, which have no kernels here, in those that do.
Graph spelled_out(Graph segment);

std::vector<std::string_view> spelled_ops();

}  // namespace nncv::cpu
