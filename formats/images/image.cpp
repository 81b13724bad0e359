#include <array>
#include <limits>

#include "formats/images/codecs.h"
#include "formats/words.h"

namespace nncv {
namespace {

bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

// From 1, for an upright picture, to 8. Cameras write odd EXIF data, which viewers pass over, and so does this.
int64_t orientation_in(std::string_view tiff) {
  const auto number_at = [&](int64_t offset, int64_t size) {
    int64_t number = 0;
    if (offset + size > std::ssize(tiff)) return number;
    for (int64_t k = 0; k < size; ++k)
      number = (number * 256) + static_cast<uint8_t>(tiff[offset + (tiff.starts_with("MM") ? k : size - 1 - k)]);
    return number;
  };
  constexpr int64_t orientation_tag = 0x112, entry_size = 12;
  const int64_t directory = number_at(4, 4);
  for (int64_t k = 0; k < number_at(directory, 2); ++k) {
    const int64_t entry = directory + 2 + (k * entry_size), value = number_at(entry + 8, 2);
    if (number_at(entry, 2) == orientation_tag && value >= 1 && value <= 8) return value;
  }
  return 1;
}

Tensor upright(const Tensor& stored, int64_t orientation) {
  if (orientation == 1) return stored;
  const int64_t height = stored.extents()[0], width = stored.extents()[1];
  const bool flips_rows = std::ranges::contains(std::array{3, 4, 6, 7}, orientation);
  const bool flips_columns = std::ranges::contains(std::array{2, 3, 7, 8}, orientation);
  const bool transposes = orientation >= 5;

  Tensor image(stored.dtype(), transposes ? picked(stored.extents(), {1, 0, 2}) : stored.extents());
  const int64_t pixel_size = stored.byte_count() / (height * width);
  const char* from = stored.data<char>();
  char* to = image.mutable_data<char>();
  for (int64_t row = 0; row < height; ++row) {
    for (int64_t column = 0; column < width; ++column, from += pixel_size) {
      const int64_t y = flips_rows ? height - 1 - row : row, x = flips_columns ? width - 1 - column : column;
      std::copy_n(from, pixel_size, to + ((transposes ? (x * height) + y : (y * width) + x) * pixel_size));
    }
  }
  return image;
}

// ITU-R 601's weights, in 16-bit fixed point.
int64_t luma(int64_t red, int64_t green, int64_t blue) {
  return ((red * 19595) + (green * 38470) + (blue * 7471) + 0x8000) >> 16;
}

template <class Sample>
Tensor converted(const Tensor& image, int64_t count) {
  const int64_t stored = image.extents()[2];
  Tensor result(image.dtype(), replaced(image.extents(), 2, count));
  const auto *pixel = image.data<Sample>(), *end = pixel + image.count();
  auto* to = result.mutable_data<Sample>();
  for (; pixel != end; pixel += stored) {
    if (count >= 3)
      for (int channel = 0; channel < 3; ++channel) *to++ = pixel[stored >= 3 ? channel : 0];
    else
      *to++ = stored >= 3 ? luma(pixel[0], pixel[1], pixel[2]) : pixel[0];
    if (count % 2 == 0) *to++ = stored % 2 == 0 ? pixel[stored - 1] : std::numeric_limits<Sample>::max();
  }
  return result;
}

}  // namespace

bool is_image(std::string_view bytes) { return is_png(bytes) || bytes.starts_with("\xff\xd8\xff"); }

bool is_image_name(const Path& path) {
  return std::ranges::contains(std::array{".png", ".jpg", ".jpeg"}, extension_of(path));
}

Tensor blank_image(DType dtype, int64_t height, int64_t width, int64_t channels) {
  constexpr int64_t most_pixels = 250'000'000;
  if (product(Ints{height, width}) > most_pixels)
    fail(code::too_large, "an image of {} by {} pixels is too large; the most is {}", width, height, most_pixels);
  return Tensor(dtype, {height, width, channels});
}

Tensor read_image(std::string_view bytes) {
  if (!is_image(bytes)) fail(code::unknown_format, "the file is neither a PNG nor a JPEG image");
  const StoredImage stored = is_png(bytes) ? decode_png(bytes) : decode_jpeg(bytes);
  return upright(stored.pixels, orientation_in(stored.exif));
}

Tensor with_channels(const Tensor& image, int64_t count) {
  if (image.extents()[2] == count) return image;
  return image.dtype() == DType::uint8 ? converted<uint8_t>(image, count) : converted<uint16_t>(image, count);
}

}  // namespace nncv
