#pragma once

#include "graph/model.h"
#include "runner/cpu/runtime/weight_store.h"

namespace nncv::cpu {

/// Writes coarse, float16 and quantized ops, which have no kernels here, in those that do.
Graph in_supported_ops(Graph segment, WeightStore& store);

std::vector<std::string_view> decomposed_ops();

}  // namespace nncv::cpu
