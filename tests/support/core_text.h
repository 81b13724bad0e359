// Core graphs written in nncv's own text; see docs/text.md.
#pragma once

#include "tests/support/support.h"

namespace nncv::test {

/// A model from a graph with no version line and no name, such as "(x: float32[N, 2]) { y = Relu(x) return y }".
Model text_model(const std::string& text);
/// The same with every type inferred. Faults are thrown.
Graph text_graph(const std::string& text);

}  // namespace nncv::test
