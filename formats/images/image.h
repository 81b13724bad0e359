// PNG, JPEG, BMP, WebP and TIFF pictures. Decoding, converting and resizing give the very values that Pillow does.
#pragma once

#include <string_view>

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

namespace nncv {

// An image is a tensor [height, width, channels] of uint8, or of uint16 for a 16-bit file. Its 1 to 4 channels are
// grey, grey and alpha, RGB, or RGBA.

/// Also for kinds that `read_image` refuses.
bool is_image(std::string_view bytes);
/// Whether a file's content says that it is one, or its name does, so that a damaged one is not overlooked.
bool is_image_file(const Path& path);

/// Turns the picture upright, as its EXIF or XMP orientation says.
Tensor read_image(std::string_view bytes);

/// For an image of uint8.
std::string encode_png(const Tensor& image);

/// Colour becomes grey by its luma. Alpha is dropped where it is not wanted, and opaque where it is missing.
Tensor with_channels(const Tensor& image, int64_t count);

enum class Resampling { bilinear, bicubic, opencv_linear, opencv_cubic };

/// Shrinking widens Pillow's filters, so that every pixel counts. OpenCV's give its values to within one level.
Tensor resized(const Tensor& image, int64_t height, int64_t width, Resampling resampling);

}  // namespace nncv
