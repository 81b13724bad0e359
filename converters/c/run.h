#pragma once

#include <expected>

#include "formats/io/files.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// Builds C source that nncv wrote with the system's `cc`, and runs it. `interface` has its inputs and outputs.
/// Where this machine cannot build and run C at all, the result says why.
std::expected<Data, std::string> run_c_source(const Path& source, const Graph& interface, const Data& inputs,
                                              const Texts& flags = {});

}  // namespace nncv
