#pragma once

#include "runner/backend.h"

namespace nncv {

/// Interprets a graph node by node.
Executable plan_interpretation(const Graph& graph);

/// Plans a graph whose inputs have fixed shapes. Runs of nodes that the back end takes become segments, and the others
/// are interpreted. All that follows a data-dependent shape is the next stage, which is planned once that is known.
Executable plan_segments(const Graph& graph, const Backend& backend, int stage);

}  // namespace nncv
