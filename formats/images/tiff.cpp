#include <tiffio.h>

#include <array>
#include <cstring>

#include "formats/images/codecs.h"

namespace nncv {
namespace {

/// A TIFF file in memory, at its first picture.
class Tiff {
 public:
  explicit Tiff(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), [](auto...) { return 1; }, nullptr);
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t self) -> toff_t { return static_cast<Tiff*>(self)->bytes_.size(); };
    file_.reset(TIFFClientOpenExt("", "r", this, read, read, seek, close, size, nullptr, nullptr, options.get()));
    expect(file_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;
  ~Tiff() = default;

  operator TIFF*() const { return file_.get(); }

  template <class T = uint16_t>
  [[nodiscard]] int64_t field(uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(*this, tag, &value);
    return value;
  }

  void expect(bool succeeded) const {
    if (!succeeded) fail(code::damaged_file, "the TIFF image is damaged: {}", error_.data());
  }

 private:
  static int on_error(TIFF*, void* self, const char*, const char* format, va_list arguments) {
    auto& text = static_cast<Tiff*>(self)->error_;
    std::vsnprintf(text.data(), text.size(), format, arguments);
    return 1;
  }

  static tmsize_t read(thandle_t handle, void* to, tmsize_t count) {
    Tiff& self = *static_cast<Tiff*>(handle);
    const size_t copied = self.bytes_.copy(static_cast<char*>(to), count, std::min(self.position_, self.bytes_.size()));
    self.position_ += copied;
    return static_cast<tmsize_t>(copied);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    Tiff& self = *static_cast<Tiff*>(handle);
    if (origin != SEEK_SET) offset += origin == SEEK_CUR ? self.position_ : self.bytes_.size();
    return self.position_ = offset;
  }

  std::string_view bytes_;
  size_t position_ = 0;
  std::array<char, 256> error_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> file_{nullptr, TIFFClose};
};

// Further pictures may be previews of the first, but a camera's raw file begins with its preview.
void expect_one_picture(const Tiff& file) {
  const auto is_preview = [&] { return (file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0; };
  if (is_preview()) fail(code::unsupported, "the TIFF image begins with a preview, as a camera's raw file does");
  while (TIFFReadDirectory(file) != 0)
    if (!is_preview()) fail(code::unsupported, "the TIFF image has several pages; save each apart");
  file.expect(TIFFSetDirectory(file, 0) != 0);
}

/// The samples as they are stored, in strips or tiles, with the channels together or in planes.
Tensor read_samples(const Tiff& file, Tensor pixels) {
  const int64_t height = pixels.extents()[0], width = pixels.extents()[1], channels = pixels.extents()[2];
  const bool is_tiled = TIFFIsTiled(file) != 0;
  const int64_t rows = is_tiled ? file.field<uint32_t>(TIFFTAG_TILELENGTH)
                                : std::min(file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
  const int64_t columns = is_tiled ? file.field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const int64_t planes = file.field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels : 1;
  const int64_t pixel_bytes = channels * size_of(pixels.dtype()), run = pixel_bytes / planes;
  Tensor block = blank_image(DType::uint8, rows, columns, run);
  const auto read_block = is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  uint32_t number = 0;
  for (int64_t plane = 0; plane < planes; ++plane) {
    for (int64_t top = 0; top < height; top += rows) {
      for (int64_t left = 0; left < width; left += columns) {
        file.expect(read_block(file, number++, block.mutable_data<char>(), block.byte_count()) > 0);
        for (int64_t y = top; y < std::min(top + rows, height); ++y)
          for (int64_t x = left; x < std::min(left + columns, width); ++x)
            std::memcpy(pixels.mutable_data<char>() + (((y * width) + x) * pixel_bytes) + (plane * run),
                        block.data<char>() + ((((y - top) * columns) + x - left) * run), run);
      }
    }
  }
  return pixels;
}

/// Palettes, fewer than 8 bits, and other colour spaces, as the library turns them into 8-bit RGB.
Tensor read_rendered(const Tiff& file, int64_t height, int64_t width) {
  if (std::array<char, 1024> reason{}; TIFFRGBAImageOK(file, reason.data()) == 0)
    fail(code::unsupported, "this kind of TIFF image is not supported: {}", reason.data());
  Tensor pixels = blank_image(DType::uint8, height, width, 4);
  const auto as_stored = static_cast<int>(file.field(TIFFTAG_ORIENTATION));
  file.expect(TIFFReadRGBAImageOriented(file, width, height, pixels.mutable_data<uint32_t>(), as_stored, 1) != 0);
  return with_channels(pixels, 3);
}

Tensor with_plain_alpha(const Tiff& file, const Tensor& pixels, int64_t colours) {
  uint16_t count = 0, *kinds = nullptr;
  TIFFGetFieldDefaulted(file, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  if (count > 0 && kinds[0] == EXTRASAMPLE_UNSPECIFIED) return with_channels(pixels, colours);
  return count > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA ? unpremultiplied(pixels) : pixels;
}

}  // namespace

StoredImage decode_tiff(std::string_view bytes) {
  const Tiff file(bytes);
  expect_one_picture(file);
  if (TIFFIsCODECConfigured(file.field(TIFFTAG_COMPRESSION)) == 0)
    fail(code::unsupported, "TIFF's compression {} is not supported", file.field(TIFFTAG_COMPRESSION));
  const int64_t height = file.field<uint32_t>(TIFFTAG_IMAGELENGTH), width = file.field<uint32_t>(TIFFTAG_IMAGEWIDTH);
  const int64_t bits = file.field(TIFFTAG_BITSPERSAMPLE), channels = file.field(TIFFTAG_SAMPLESPERPIXEL);
  const int64_t space = file.field(TIFFTAG_PHOTOMETRIC), colours = space == PHOTOMETRIC_RGB ? 3 : 1;
  const bool is_plain = (space == PHOTOMETRIC_RGB || space == PHOTOMETRIC_MINISBLACK) && bits >= 8;
  if (file.field(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT || (bits > 8 && (bits != 16 || !is_plain)) ||
      (is_plain && channels != colours && channels != colours + 1))
    fail(code::unsupported, "the TIFF image's {} channels of {} bits are no plain pixels; save them as a .npy array",
         channels, bits);

  const int64_t orientation = std::clamp<int64_t>(file.field(TIFFTAG_ORIENTATION), 1, 8);
  if (space == PHOTOMETRIC_SEPARATED && bits == 8 && channels == 4)
    return {rgb_from_cmyk(read_samples(file, blank_image(DType::uint8, height, width, 4)), false), orientation};
  if (!is_plain) return {read_rendered(file, height, width), orientation};
  const Tensor pixels =
      read_samples(file, blank_image(bits == 8 ? DType::uint8 : DType::uint16, height, width, channels));
  return {with_plain_alpha(file, pixels, colours), orientation};
}

}  // namespace nncv
