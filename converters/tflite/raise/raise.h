#pragma once

#include "converters/raise_options.h"
#include "graph/model.h"

namespace nncv::tflite {

Model raise(const Graph& core, const Model& source, const RaiseOptions& options);

/// Whether a layer that a graph may spell out is one op here.
inline bool writes_whole(std::string_view op) { return op == "Gelu" || op == "HardSwish"; }

}  // namespace nncv::tflite
