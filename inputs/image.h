#pragma once

#include "formats/io/files.h"
#include "graph/model.h"
#include "inputs/options.h"

namespace nncv {

/// A picture with the size, channels, layout and type that an input has. Its batch, if it has one, is 1.
/// A free height or width is what the metadata says, or the picture's own, or keeps its proportions if the other is
/// fixed.
Tensor image_for(const Value& input, const Path& file, const ImageOptions& options, const Metadata& metadata);

}  // namespace nncv
