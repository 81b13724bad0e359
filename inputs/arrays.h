// Files of arrays, held against the values that they are for.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// np.savez calls arrays that were given no name arr_0, arr_1 and so on.
bool is_unnamed(const NamedDatum& item);

bool is_raw(const Path& path);
/// Such a file has only elements, so the type and all but one size must be known.
Tensor read_raw(const Path& path, const Value& value);

/// Reads what a model's outputs are expected to be, in their order. `outputs` have their inferred types.
Data read_expected(const Model& model, const Values& outputs, const std::string& path);

}  // namespace nncv
