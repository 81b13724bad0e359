#pragma once

#include "runner/backend.h"

namespace nncv::cpu {

/// No threads means all the cores that the process may use.
Backend backend(int threads, Tuning tuning = Tuning::at_second_run);

/// The ops that have kernels here. The rest use the reference's, as do most on other types than floats.
std::vector<std::string_view> accelerated_ops();

}  // namespace nncv::cpu
