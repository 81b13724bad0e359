// What the files of this folder share.
#pragma once

#include <string>

#include "formats/images/image.h"

namespace nncv {

struct StoredImage {
  Tensor pixels;
  /// A TIFF structure, or empty.
  std::string exif;
};

StoredImage decode_png(std::string_view bytes);
StoredImage decode_jpeg(std::string_view bytes);

/// Zeros. A few bytes of header can claim any size, so an absurd one is refused.
Tensor blank_image(DType dtype, int64_t height, int64_t width, int64_t channels);

}  // namespace nncv
