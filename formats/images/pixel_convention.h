// How a model says that it takes pixels. That is no part of its graph.
#pragma once

#include "formats/images/image.h"
#include "graph/model.h"

namespace nncv {

struct PixelConvention {
  /// What black and white are, where the model says so.
  std::optional<std::pair<double, double>> range = {};
  bool is_bgr = false;
  /// Whether values are amounts of light, and not sRGB's codes for them.
  bool is_linear = false;
  /// In that range. One number, or one for each channel in the input's order.
  Reals mean = {}, deviation = {};
  /// The height and width that a picture is resized to, or one number for its shorter side.
  Reals size = {};
  /// The height and width of what is then kept of its middle.
  Reals crop = {};
  std::optional<Resampling> resampling = {};
  /// A step that the model asks for and nncv cannot take.
  std::string unknown_step = {};

  bool operator==(const PixelConvention&) const = default;
};

/// The key of NNP's setting, which says that pixels stay between 0 and 255.
inline constexpr const char* no_image_normalization = "no_image_normalization";
inline constexpr std::pair<double, double> byte_range{0, 255};

/// From that setting, or from ONNX's image metadata, to which nncv adds keys for what ONNX cannot say.
PixelConvention stored_pixels(const Metadata& metadata);
Metadata as_onnx_metadata(const PixelConvention& pixels);

/// Refuses an unknown step, and a value of that metadata which `stored_pixels` would pass over.
void expect_known_pixels(const Metadata& metadata);

}  // namespace nncv
