#pragma once

#include "converters/raise_options.h"
#include "graph/model.h"

namespace nncv::torch {

Model raise(const Graph& core, const Model& source, const RaiseOptions& options);
Texts written_ops();

}  // namespace nncv::torch
