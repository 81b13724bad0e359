#include <limits>

#include "formats/images/codecs.h"

namespace nncv {
namespace {

/// `blend` makes a colour from the old one, alpha, and the largest value of both.
using Blend = int64_t (*)(int64_t colour, int64_t alpha, int64_t most);

template <class Sample>
Tensor blended(const Tensor& image, Blend blend) {
  const int64_t colours = image.extents()[2] - 1;
  Tensor result(image.dtype(), image.extents());
  auto* to = result.mutable_data<Sample>();
  for (const auto *pixel = image.data<Sample>(), *end = pixel + image.count(); pixel != end; pixel += colours + 1) {
    for (int64_t k = 0; k < colours; ++k) *to++ = blend(pixel[k], pixel[colours], std::numeric_limits<Sample>::max());
    *to++ = pixel[colours];
  }
  return result;
}

Tensor with_alpha_applied(const Tensor& image, Blend blend) {
  if (image.extents()[2] % 2 != 0) return image;
  return image.dtype() == DType::uint8 ? blended<uint8_t>(image, blend) : blended<uint16_t>(image, blend);
}

}  // namespace

Tensor premultiplied(const Tensor& image) {
  return with_alpha_applied(
      image, [](int64_t colour, int64_t alpha, int64_t most) { return ((colour * alpha) + (most / 2)) / most; });
}

Tensor unpremultiplied(const Tensor& image) {
  return with_alpha_applied(image, [](int64_t colour, int64_t alpha, int64_t most) {
    return alpha == 0 ? colour : std::min(colour * most / alpha, most);
  });
}

}  // namespace nncv
