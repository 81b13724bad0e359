#pragma once

#include "converters/format.h"

namespace nncv {

/// Builds C source that nncv wrote with the system's `cc`. `interface` has its inputs and outputs.
/// Where this machine cannot build and run C at all, the result says why.
std::expected<Executor, std::string> build_c_source(const Path& source, const Graph& interface,
                                                    const Texts& flags = {});

}  // namespace nncv
