#pragma once

#include "converters/raise_options.h"

namespace nncv::c {

/// C holds fixed shapes, and firmware takes one sample at a time, so a free batch becomes 1. Nothing if it is not free,
/// or cannot be 1.
std::optional<Graph> with_batch_of_one(const Graph& core);

/// Turns a core graph into calls of the library's kernels, as formats/c/c.h describes them.
Model raise(const Graph& core, const Model& source, const RaiseOptions& options);

/// The core ops that are written without being decomposed.
Texts written_ops();

}  // namespace nncv::c
