#pragma once

#include "graph/model.h"

namespace nncv {

/// Whether a core node is sure to be computed in few steps, with 1 for each free size. Small operands alone do not
/// promise that: a window may be far larger than its image, and an empty tensor may have long axes.
bool is_quick(const Node& node);

}  // namespace nncv
