// What the files of this folder share.
#pragma once

#include <string>

#include "formats/images/image.h"

namespace nncv {

struct StoredImage {
  Tensor pixels;
  /// As EXIF numbers them: from 1, for an upright picture, to 8.
  int64_t orientation = 1;
};

StoredImage decode_bmp(std::string_view bytes);
StoredImage decode_jpeg(std::string_view bytes);
StoredImage decode_png(std::string_view bytes);
StoredImage decode_tiff(std::string_view bytes);
StoredImage decode_webp(std::string_view bytes);

/// What EXIF data says, or else what XMP does. Either may be empty.
int64_t orientation_in(std::string_view exif, std::string_view xmp);
Tensor upright(const StoredImage& picture);

/// JPEG stores inks inverted: each says how much light it lets through.
Tensor rgb_from_cmyk(const Tensor& inks, bool are_inverted);

/// Multiplies the colours by alpha, or undoes that. An image with no alpha stays as it is.
Tensor premultiplied(const Tensor& image);
Tensor unpremultiplied(const Tensor& image);

Tensor interpolated(const Tensor& image, int64_t height, int64_t width, bool is_cubic);

/// Zeros. A few bytes of header can claim any size, so an absurd one is refused.
Tensor blank_image(DType dtype, int64_t height, int64_t width, int64_t channels);

}  // namespace nncv
