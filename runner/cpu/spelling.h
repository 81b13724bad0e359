#pragma once

#include "graph/model.h"

namespace nncv::cpu {

/// Writes the coarse ops that have no kernel here in finer ones, which fuse with their neighbours like any others.
Graph spelled_out(Graph segment);

std::vector<std::string_view> spelled_ops();

}  // namespace nncv::cpu
