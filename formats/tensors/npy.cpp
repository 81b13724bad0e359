#include "formats/tensors/npy.h"

#include <cstring>

#include "formats/tensors/npy_header.h"
#include "graph/base/numbers.h"
#include "graph/base/unicode.h"

namespace nncv {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr auto codes = std::to_array<std::pair<std::string_view, DType>>({
    {"b1", DType::boolean},
    {"i1", DType::int8},
    {"i2", DType::int16},
    {"i4", DType::int32},
    {"i8", DType::int64},
    {"u1", DType::uint8},
    {"u2", DType::uint16},
    {"u4", DType::uint32},
    {"u8", DType::uint64},
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
    {"c8", DType::complex64},
    {"c16", DType::complex128},
});

[[noreturn]] void damaged() { fail(code::damaged_file, "the array's header is cut off or damaged"); }

// NumPy takes these for the codes above, on a 64-bit machine.
std::string_view plain_code(std::string_view name) {
  static const std::map<std::string_view, std::string_view> synonyms = {
      {"?", "b1"},      {"b", "i1"},     {"h", "i2"},      {"i", "i4"},        {"l", "i8"},   {"q", "i8"},
      {"B", "u1"},      {"H", "u2"},     {"I", "u4"},      {"L", "u8"},        {"Q", "u8"},   {"e", "f2"},
      {"f", "f4"},      {"d", "f8"},     {"F", "c8"},      {"D", "c16"},       {"int", "i8"}, {"half", "f2"},
      {"single", "f4"}, {"float", "f8"}, {"double", "f8"}, {"complex", "c16"},
  };
  for (const auto& [short_name, dtype] : codes)
    if (name == name_of(dtype)) return short_name;
  return synonyms.contains(name) ? synonyms.at(name) : name;
}

Bytes with_bytes_swapped(std::string_view data, size_t word) {
  std::string swapped(data);
  for (size_t start = 0; start + word <= swapped.size(); start += word)
    std::ranges::reverse(std::span(swapped).subspan(start, word));
  return Bytes::owning(std::move(swapped));
}

// Every string takes `length` letters, of which the last may be zeros.
Tensor read_strings(const Bytes& data, const Ints& extents, int64_t length, bool is_unicode) {
  const Ints letters =
      Tensor::view(is_unicode ? DType::uint32 : DType::uint8, concat(extents, {length}), data.view, data.owner)
          .integers();
  return Tensor::of(DType::string, extents, mapped(iota(0, product(extents)), [&](int64_t k) {
                      std::u32string text(letters.begin() + (k * length), letters.begin() + ((k + 1) * length));
                      text.erase(text.find_last_not_of(U'\0') + 1);
                      return is_unicode ? to_utf8(text) : std::string(text.begin(), text.end());
                    }));
}

Tensor read_elements(Bytes data, std::string_view description, const Ints& extents) {
  const bool is_big_endian = description.starts_with('>');
  const std::string_view name = plain_code(description.substr(description.find_first_of("<>=|") == 0 ? 1 : 0));
  if (name.starts_with('O'))
    fail(code::unsupported, "arrays of Python objects cannot be read; save numbers or strings");
  if (name.starts_with('U') || name.starts_with('S')) {
    const bool is_unicode = name.starts_with('U');
    const auto length = parse_number<uint32_t>(name.substr(1));
    if (!length) damaged();
    return read_strings(is_big_endian && is_unicode ? with_bytes_swapped(data.view, 4) : data, extents, *length,
                        is_unicode);
  }

  const auto* found = std::ranges::find(codes, name, &std::pair<std::string_view, DType>::first);
  if (found == codes.end()) fail(code::unsupported, "arrays of NumPy's type \"{}\" are not supported", description);
  const DType dtype = found->second;
  if (is_big_endian) data = with_bytes_swapped(data.view, size_of(dtype) / (kind_of(dtype) == Kind::complex ? 2 : 1));
  return Tensor::view(dtype, extents, data.view, data.owner);
}

std::string serialize(std::string_view description, const Ints& extents, std::string_view data) {
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", description,
                                   fmt::join(extents, ", "), extents.size() == 1 ? "," : "");
  constexpr size_t preamble = 10, alignment = 64;
  header.append(alignment - 1 - ((preamble + header.size()) % alignment), ' ') += '\n';
  return fmt::format("{}\1{}{:c}{:c}{}{}", magic, '\0', static_cast<char>(header.size() % 256),
                     static_cast<char>(header.size() / 256), header, data);
}

std::string serialize_strings(const Tensor& tensor) {
  const std::vector<std::u32string> texts = mapped(tensor.values<std::string>(), from_utf8);
  const size_t length = std::ranges::fold_left(mapped(texts, &std::u32string::size), size_t{1}, std::ranges::max);
  Ints letters(texts.size() * length);
  for (size_t k = 0; k < texts.size(); ++k) std::ranges::copy(texts[k], &letters[k * length]);
  return serialize(fmt::format("U{}", length), tensor.extents(), Tensor::list(letters).cast(DType::uint32).bytes());
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

Tensor read_npy(const Bytes& bytes) {
  const std::string_view file = bytes.view;
  if (!is_npy(file)) fail(code::unknown_format, "the file is no NumPy array");
  const size_t start = file.size() > magic.size() && file[magic.size()] == 1 ? 10 : 12;
  if (file.size() < start) damaged();
  uint32_t length = 0;
  std::memcpy(&length, &file[8], start - 8);
  if (length > file.size() - start) damaged();

  const auto [description, is_column_major, extents] = parse_npy_header(file.substr(start, length));
  Ints order = iota(0, std::ssize(extents));
  if (is_column_major) std::ranges::reverse(order);
  const Tensor stored = read_elements(bytes.part(file.substr(start + length)), description, picked(extents, order));
  return is_column_major ? stored.transposed(order) : stored;
}

std::string serialize_npy(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return serialize_strings(tensor);
  const auto* found = std::ranges::find(codes, tensor.dtype(), &std::pair<std::string_view, DType>::second);
  if (found == codes.end()) return serialize_npy(tensor.cast(is_float(tensor.dtype()) ? DType::float32 : DType::int8));
  return serialize(found->first, tensor.extents(), tensor.bytes());
}

}  // namespace nncv
