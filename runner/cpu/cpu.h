#pragma once

#include "runner/backend.h"

namespace nncv::cpu {

/// No threads means all the cores that the process may use. See `RunOptions::repeats`.
Backend backend(int threads, bool repeats = false);

/// The ops that have kernels here. The rest, and other types than float32, use the reference's.
std::vector<std::string_view> accelerated_ops();

}  // namespace nncv::cpu
