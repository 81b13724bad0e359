#pragma once

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

namespace nncv {

/// A WAV file's samples as float64 [frames, channels]. They have the values that SciPy reads, and are not scaled.
Tensor read_sound(const Path& path);

}  // namespace nncv
