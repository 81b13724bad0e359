#include <limits>

#include "formats/images/codecs.h"
#include "formats/io/words.h"
#include "graph/attribute.h"

namespace nncv {
namespace {

using namespace std::string_view_literals;

struct ImageKind {
  std::string_view name;
  /// How its files begin. A question mark stands for any byte.
  std::vector<std::string_view> signatures;
  Texts extensions = {};
  /// Null for a kind that is only named, so that it is refused and not passed over.
  StoredImage (*decode)(std::string_view bytes) = nullptr;
};

const std::vector<ImageKind> kinds = {
    {"PNG", {"\x89PNG"}, {".png"}, decode_png},
    {"JPEG", {"\xff\xd8\xff"}, {".jpg", ".jpeg", ".jfif"}, decode_jpeg},
    {"BMP", {"BM?????????????\0\0\0"sv}, {".bmp"}, decode_bmp},
    {"WebP", {"RIFF????WEBP"}, {".webp"}, decode_webp},
    {"TIFF", {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, {".tif", ".tiff"}, decode_tiff},
    {"GIF", {"GIF87a", "GIF89a"}},
    {"AVIF", {"????ftypavi"}},
    {"HEIF", {"????ftyphei", "????ftyphev", "????ftypmif1", "????ftypmsf1"}},
    {"JPEG 2000", {"????jP  ", "\xff\x4f\xff\x51"}},
    {"JPEG XL", {"????JXL ", "\xff\x0a"}},
    {"Netpbm", {"P1\n", "P2\n", "P3\n", "P4\n", "P5\n", "P6\n", "P7\n", "P5 ", "P6 "}},
    {"OpenEXR", {"\x76\x2f\x31\x01"}},
    {"Photoshop", {"8BPS\0"sv}},
    {"QOI", {"qoif"}},
};

const ImageKind* kind_of_image(std::string_view bytes) {
  const auto fits = [](char byte, char wanted) { return wanted == '?' || byte == wanted; };
  for (const ImageKind& kind : kinds)
    for (const std::string_view signature : kind.signatures)
      if (std::ranges::equal(bytes.substr(0, signature.size()), signature, fits)) return &kind;
  return nullptr;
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

bool is_image(std::string_view bytes) { return kind_of_image(bytes) != nullptr; }

bool is_image_file(const Path& path) {
  const auto has_extension = [&](const ImageKind& kind) {
    return std::ranges::contains(kind.extensions, extension_of(path));
  };
  if (std::ranges::any_of(kinds, has_extension) && !path.filename().string().starts_with('.')) return true;
  std::error_code no_file;
  return is_regular_file(path, no_file) && !is_empty(path) && is_image(map_file(path).view);
}

Tensor blank_image(DType dtype, int64_t height, int64_t width, int64_t channels) {
  constexpr int64_t most_pixels = 250'000'000;
  if (product(Ints{height, width}) > most_pixels)
    fail(code::too_large, "an image of {} by {} pixels is too large; the most is {}", width, height, most_pixels);
  return Tensor(dtype, {height, width, channels});
}

Tensor read_image(std::string_view bytes) {
  constexpr std::string_view readable = "PNG, JPEG, BMP, WebP or TIFF";
  const ImageKind* kind = kind_of_image(bytes);
  if (kind == nullptr) fail(code::unknown_format, "the file is no {} image", readable);
  if (kind->decode == nullptr)
    fail(code::unsupported, "{} images are not supported; save it as {}", kind->name, readable);
  return upright(kind->decode(bytes));
}

Tensor rgb_from_cmyk(const Tensor& inks, bool are_inverted) {
  const auto light = [=](uint8_t ink) { return are_inverted ? ink : 255 - ink; };
  Tensor colours(DType::uint8, replaced(inks.extents(), 2, 3));
  const auto* from = inks.data<uint8_t>();
  auto* to = colours.mutable_data<uint8_t>();
  for (int64_t pixel = 0; pixel < inks.count() / 4; ++pixel, from += 4)
    for (int channel = 0; channel < 3; ++channel) *to++ = ((light(from[channel]) * light(from[3])) + 127) / 255;
  return colours;
}

Tensor with_channels(const Tensor& image, int64_t count) {
  if (image.extents()[2] == count) return image;
  return image.dtype() == DType::uint8 ? converted<uint8_t>(image, count) : converted<uint16_t>(image, count);
}

}  // namespace nncv
