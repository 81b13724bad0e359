#include <png.h>

#include <cstring>

#include "formats/images/codecs.h"
#include "formats/images/image.h"

namespace nncv {
namespace {

[[noreturn]] void on_png_error(png_structp /*png*/, const char* message) {
  fail(code::damaged_file, "the PNG image is damaged: {}", message);
}

// Warnings are about colour profiles and comments, which play no part here.
void on_png_warning(png_structp /*png*/, const char* /*message*/) {}

void take_bytes(png_structp png, png_bytep to, size_t count) {
  std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "it is cut off");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

struct PngDecoder {
  PngDecoder() = default;
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_png_error, on_png_warning);
  png_infop info = png_create_info_struct(png);
};

std::string_view xmp_of(const PngDecoder& decoder) {
  png_textp texts = nullptr;
  const int count = png_get_text(decoder.png, decoder.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count))
    if (std::string_view(text.key) == "XML:com.adobe.xmp") return text.text;
  return "";
}

}  // namespace

StoredImage decode_png(std::string_view bytes) {
  const PngDecoder decoder;
  const auto& [png, info] = decoder;
  png_set_read_fn(png, &bytes, take_bytes);
  png_read_info(png, info);
  png_set_expand(png);  // Palettes, transparent colours, and greys of fewer than 8 bits.
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const int64_t height = png_get_image_height(png, info);
  Tensor pixels = blank_image(png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8, height,
                              png_get_image_width(png, info), png_get_channels(png, info));
  std::vector<png_bytep> rows = mapped(iota(0, height), [&](int64_t row) {
    return pixels.mutable_data<png_byte>() + (row * png_get_rowbytes(png, info));
  });
  png_read_image(png, rows.data());
  png_read_end(png, info);

  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  return {pixels, orientation_in(std::string(exif, exif + exif_size), xmp_of(decoder))};
}

std::string encode_png(const Tensor& image) {
  constexpr std::array<png_uint_32, 4> formats = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image picture{};
  picture.version = PNG_IMAGE_VERSION;
  picture.height = image.extents()[0];
  picture.width = image.extents()[1];
  picture.format = formats[image.extents()[2] - 1];

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(picture);
  std::string bytes(size, 0);
  if (png_image_write_to_memory(&picture, bytes.data(), &size, 0, image.data<png_byte>(), 0, nullptr) == 0)
    fail(code::unsupported, "the picture cannot be a PNG: {}", picture.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace nncv
