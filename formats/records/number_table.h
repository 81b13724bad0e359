#pragma once

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

namespace nncv {

/// A CSV file of nothing but numbers and commas, as float64 [rows, columns].
Tensor read_number_table(const Path& path);

}  // namespace nncv
