#pragma once

#include "converters/raise_options.h"

namespace nncv::nnp {

/// A core graph in nnabla's functions. Only the batch may be free. Integers and booleans become float32, with a warning
/// in the result's diagnostics. What else an NNP source holds is kept.
Model raise(const Graph& core, const Model& source, const RaiseOptions& options);

}  // namespace nncv::nnp
