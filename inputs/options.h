#pragma once

#include <optional>

#include "formats/records/table_options.h"
#include "graph/attribute.h"

namespace nncv {

/// How pixels become an input's values: `(pixel * range - mean) / deviation`, for a pixel between 0 and 1.
struct ImageOptions {
  std::optional<double> range = {};
  /// One number, or one for each channel in the input's order.
  Reals mean = {}, deviation = {};
  bool bgr = false, rgb = false;
  /// "bicubic" or "bilinear". By default it is the model's, or else bicubic.
  std::string resampling = {};
  bool operator==(const ImageOptions&) const = default;
};

struct InputOptions {
  /// As `-i` takes them.
  Texts files = {};
  /// Whether to make up the inputs that no file gives.
  bool random = false;
  uint64_t seed = 0;
  ImageOptions images = {};
  TableOptions tables = {};
};

}  // namespace nncv
