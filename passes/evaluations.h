#pragma once

#include "graph/model.h"

namespace nncv {

/// A graph that runs this one several times, and gives the mean or the standard deviation of each output.
Graph with_evaluations(Graph graph, const Evaluations& evaluations);

}  // namespace nncv
