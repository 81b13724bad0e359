#pragma once

#include "graph/tensors/tensor.h"

namespace nncv {

struct NpyHeader {
  /// NumPy's name for the element type, as in "<f4".
  std::string description;
  bool is_column_major = false;
  Ints extents;
};

/// The header is a Python dict, in any spelling that Python takes.
NpyHeader parse_npy_header(std::string_view text);

}  // namespace nncv
