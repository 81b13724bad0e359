#pragma once

#include "runner/backend.h"

namespace nncv::cpu {

/// Runs an Attention with a past, at any shapes. If it is fed the keys and values that it gave last, they grow in
/// place. Empty for any other node.
Executable cached_attention(const Node& node, int threads);

}  // namespace nncv::cpu
