#pragma once

#include "graph/model.h"
#include "inputs/options.h"

namespace nncv {

/// An image's pixels as an input takes them, by the user's options, or else as the model's metadata says.
/// The result is [1, channels, height, width] or [1, height, width, channels].
Tensor pixel_values(const Tensor& image, const Value& input, bool is_channels_last, const ImageOptions& options,
                    const Metadata& metadata);

}  // namespace nncv
