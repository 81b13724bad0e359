// The steps with which PaddleX, PaddleClas, PaddleOCR and PaddleDetection prepare an image.
#pragma once

#include <yaml-cpp/yaml.h>

#include "formats/images/pixel_convention.h"

namespace nncv::paddle {

struct PreprocessingStep {
  using Arguments = std::map<std::string, YAML::Node>;
  std::string name;
  Arguments arguments;
};

/// What the steps come to. A step, an argument or an order that a convention cannot express is refused by name.
PixelConvention convention_after(std::vector<PreprocessingStep> steps);

}  // namespace nncv::paddle
