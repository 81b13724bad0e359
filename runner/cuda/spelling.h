#pragma once

#include "runner/cuda/runtime/card.h"

namespace nncv::cuda {

/// Joins what a segment spells out and the device does in one step, and spells out what it has no step for.
Graph in_device_ops(const Graph& segment, Card& card);

std::vector<std::string_view> spelled_ops();

}  // namespace nncv::cuda
