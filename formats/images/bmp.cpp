#include <leptonica/allheaders.h>

#include "formats/images/codecs.h"

namespace nncv {
namespace {

using Picture = std::unique_ptr<PIX, decltype([](PIX* picture) { pixDestroy(&picture); })>;

// The library's handler takes no argument of ours.
thread_local std::string complaint;

[[noreturn]] void refuse(std::string_view reason) {
  fail(code::unsupported, "the BMP image is damaged, or of a kind that is not supported: {}; save it as PNG", reason);
}

}  // namespace

StoredImage decode_bmp(std::string_view bytes) {
  leptSetStderrHandler([](const char* message) { complaint = message; });
  const Picture stored(pixReadMemBmp(reinterpret_cast<const l_uint8*>(bytes.data()), bytes.size()));
  if (!stored) refuse(complaint.substr(0, complaint.find('\n')).substr(complaint.find(": ") + 2));
  // The library would take five bits of each colour for one grey value.
  if (pixGetDepth(stored.get()) == 16) refuse("it has 16 bits to a pixel");

  const Picture colours(pixConvertTo32(stored.get()));
  if (!colours) refuse("its palette is faulty");
  const int height = pixGetHeight(colours.get()), width = pixGetWidth(colours.get());
  Tensor pixels = blank_image(DType::uint8, height, width, 3);
  auto* to = pixels.mutable_data<uint8_t>();
  for (const l_uint32 pixel : std::span(pixGetData(colours.get()), pixels.count() / 3))
    for (const int shift : {L_RED_SHIFT, L_GREEN_SHIFT, L_BLUE_SHIFT}) *to++ = pixel >> shift;
  return {pixels};
}

}  // namespace nncv
