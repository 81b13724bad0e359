#pragma once

#include "graph/model.h"

namespace nncv::cpu {

/// The axes that a Reduce op or a global pool works on, if they are constant.
std::optional<Ints> reduced_axes(const Node& node);

}  // namespace nncv::cpu
