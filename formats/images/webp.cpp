#include <webp/decode.h>
#include <webp/demux.h>

#include "formats/images/codecs.h"

namespace nncv {
namespace {

std::string_view chunk_of(const WebPDemuxer* file, const char* name) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(file, name, 1, &found) == 0) return "";
  WebPDemuxReleaseChunkIterator(&found);
  return {reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size};
}

[[noreturn]] void damaged() { fail(code::damaged_file, "the WebP image is damaged or cut off"); }

}  // namespace

StoredImage decode_webp(std::string_view bytes) {
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(WebPDemux(&data), WebPDemuxDelete);
  WebPBitstreamFeatures features{};
  if (!file || WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) damaged();
  if (features.has_animation != 0) fail(code::unsupported, "the WebP image is an animation; save each frame apart");

  const int channels = features.has_alpha != 0 ? 4 : 3;
  Tensor pixels = blank_image(DType::uint8, features.height, features.width, channels);
  const auto decode = channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode(data.bytes, data.size, pixels.mutable_data<uint8_t>(), pixels.byte_count(), features.width * channels) ==
      nullptr)
    damaged();
  return {pixels, orientation_in(chunk_of(file.get(), "EXIF"), chunk_of(file.get(), "XMP "))};
}

}  // namespace nncv
