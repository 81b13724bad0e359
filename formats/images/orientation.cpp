#include <array>

#include "formats/images/codecs.h"
#include "graph/base/numbers.h"

namespace nncv {
namespace {

// Cameras write odd EXIF data, which viewers pass over, and so does this.
std::optional<int64_t> orientation_in_exif(std::string_view tiff) {
  if (tiff.starts_with("Exif")) tiff.remove_prefix(std::min<size_t>(tiff.size(), 6));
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
  return std::nullopt;
}

// It is an attribute or an element.
int64_t orientation_in_xmp(std::string_view xmp) {
  for (const std::string_view lead : {"tiff:Orientation=\"", "tiff:Orientation>"})
    if (const size_t at = xmp.find(lead); at != std::string_view::npos)
      if (const auto value = parse_number<int64_t>(xmp.substr(at + lead.size(), 1)); value >= 1 && value <= 8)
        return *value;
  return 1;
}

}  // namespace

int64_t orientation_in(std::string_view exif, std::string_view xmp) {
  return orientation_in_exif(exif).value_or(orientation_in_xmp(xmp));
}

Tensor upright(const StoredImage& picture) {
  const auto& [stored, orientation] = picture;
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

}  // namespace nncv
