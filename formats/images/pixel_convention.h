// How a model says that it takes pixels. That is no part of its graph.
#pragma once

#include "graph/model.h"

namespace nncv {

struct PixelConvention {
  /// What black and white are, where the model says so.
  std::optional<std::pair<double, double>> range = {};
  bool is_bgr = false;
  /// Whether values are amounts of light, and not sRGB's codes for them.
  bool is_linear = false;

  bool operator==(const PixelConvention&) const = default;
};

/// The key of NNP's setting, which says that pixels stay between 0 and 255.
inline constexpr const char* no_image_normalization = "no_image_normalization";
inline constexpr std::pair<double, double> byte_range{0, 255};

/// From that setting, or from ONNX's image metadata.
PixelConvention stored_pixels(const Metadata& metadata);
Metadata as_onnx_metadata(const PixelConvention& pixels);

/// Refuses a value of that metadata which `stored_pixels` would pass over.
void expect_known_pixels(const Metadata& metadata);

}  // namespace nncv
