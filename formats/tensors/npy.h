#pragma once

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

namespace nncv {

bool is_npy(std::string_view bytes);
/// Takes either byte order, and column-major arrays too.
Tensor read_npy(const Bytes& bytes);
/// A type that NumPy lacks is widened to one that holds all its values.
std::string serialize_npy(const Tensor& tensor);

}  // namespace nncv
