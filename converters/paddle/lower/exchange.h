// The ops of parameter servers and their clients. The addresses that they store are never passed on.
#pragma once

#include "graph/model.h"

namespace nncv::paddle {

/// Whether a node sends, receives or serves, and so is needed even if no output depends on it.
bool communicates(const Node& node);

}  // namespace nncv::paddle
