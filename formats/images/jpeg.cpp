#include <array>
#include <cstdio>

// clang-format off: each needs the one before it.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "formats/images/codecs.h"

namespace nncv {
namespace {

constexpr int metadata_marker = JPEG_APP0 + 1;

[[noreturn]] void on_jpeg_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  const int reason = jpeg->err->msg_code;
  if (reason == JERR_BAD_PRECISION || reason == JERR_SOF_UNSUPPORTED)
    fail(code::unsupported, "this kind of JPEG image is not supported: {}", message.data());
  fail(code::damaged_file, "the JPEG image is damaged: {}", message.data());
}

// Where pixels are missing, the library only warns, and makes them up.
void on_jpeg_warning(j_common_ptr jpeg, int /*level*/) {
  constexpr std::array losses = {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC};
  if (std::ranges::contains(losses, jpeg->err->msg_code)) on_jpeg_error(jpeg);
}

struct JpegDecoder {
  JpegDecoder() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = on_jpeg_error;
    errors.emit_message = on_jpeg_warning;
    jpeg_create_decompress(&jpeg);
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg); }

  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
};

std::string metadata_of(const jpeg_decompress_struct& jpeg, std::string_view prefix) {
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    std::string content(marker->data, marker->data + marker->data_length);
    if (content.starts_with(prefix)) return content;
  }
  return "";
}

}  // namespace

StoredImage decode_jpeg(std::string_view bytes) {
  JpegDecoder decoder;
  jpeg_decompress_struct& jpeg = decoder.jpeg;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, metadata_marker, UINT16_MAX);
  jpeg_read_header(&jpeg, TRUE);
  jpeg_calc_output_dimensions(&jpeg);
  if (jpeg.out_color_space == JCS_UNKNOWN)
    fail(code::unsupported, "a JPEG image with {} channels is not supported", jpeg.num_components);

  Tensor pixels = blank_image(DType::uint8, jpeg.output_height, jpeg.output_width, jpeg.output_components);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    auto* row = pixels.mutable_data<JSAMPLE>() + (jpeg.output_scanline * strides_of(pixels.extents())[0]);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  return {jpeg.out_color_space == JCS_CMYK ? rgb_from_cmyk(pixels, true) : pixels,
          orientation_in(metadata_of(jpeg, "Exif"), metadata_of(jpeg, "http://ns.adobe.com/xap/"))};
}

}  // namespace nncv
