// Values and texts as a terminal shows them, which is not meant to be read back.
#include <complex>

#include "formats/text/listing.h"
#include "formats/text/scanner.h"

namespace nncv {
namespace {

Texts previewed_elements(const Tensor& tensor) {
  const auto plain = [](auto value) { return fmt::to_string(value); };
  switch (kind_of(tensor.dtype())) {
    case Kind::string: return mapped(tensor.values<std::string>(), text::quoted_text);
    case Kind::boolean: return mapped(tensor.integers(), [](int64_t bit) { return fmt::to_string(bit != 0); });
    case Kind::signed_integer: return mapped(tensor.integers(), plain);
    case Kind::unsigned_integer: return mapped(tensor.values<uint64_t>(), plain);
    case Kind::complex:
      return mapped(tensor.values<std::complex<double>>(),
                    [](auto z) { return fmt::format("{:.6g}{:+.6g}j", z.real(), z.imag()); });
    default: return mapped(tensor.reals(), [](double value) { return fmt::format("{:.6g}", value); });
  }
}

}  // namespace

std::string preview(const Tensor& tensor, int64_t most) {
  const int64_t shown = std::min(tensor.count(), most);
  const Texts texts = previewed_elements(tensor.take({shown}, iota(0, shown)));
  if (tensor.rank() == 0) return texts[0];
  return fmt::format("[{}{}]", fmt::join(texts, ", "), shown < tensor.count() ? ", ..." : "");
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const unsigned char letter : text)
    safe += std::iscntrl(letter) != 0 && letter != '\n' ? fmt::format("\\x{:02x}", letter)
                                                        : std::string(1, static_cast<char>(letter));
  return safe;
}

}  // namespace nncv
