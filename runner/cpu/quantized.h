#pragma once

#include "graph/model.h"

namespace nncv::cpu {

/// Marks a node whose floats stand for integers. They fit its result, and no shortcut may round them.
inline constexpr auto holds_integers = "holds_integers";

/// The float32 nodes that give exactly what an 8-bit quantized node does, or none.
std::vector<Node> quantized_parts(const Node& node);

std::vector<std::string_view> quantized_ops();

}  // namespace nncv::cpu
