#include "formats/c/syntax.h"

#include <cmath>
#include <ranges>

#include "formats/text/scanner.h"

namespace nncv::c {
namespace {

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

template <class T>
std::string real_literal(T value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  const std::string digits = fmt::to_string(value);
  const char* point = digits.find_first_of(".e") == std::string::npos ? ".0" : "";
  return digits + point + (std::is_same_v<T, float> ? "f" : "");
}

// C reads a minus and then a number, and this one's does not fit.
std::string signed_literal(int64_t value) { return value == INT64_MIN ? "INT64_MIN" : fmt::to_string(value); }

}  // namespace

bool has_type(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64 || dtype == DType::boolean ||
         (is_integer(dtype) && bits_of(dtype) >= 8);
}

std::string type_name(DType dtype) {
  if (is_float(dtype)) return dtype == DType::float32 ? "float" : "double";
  return fmt::format("{}_t", dtype == DType::boolean ? DType::uint8 : dtype);
}

std::string short_name(DType dtype) {
  return fmt::format("{}{}", dtype == DType::boolean ? 'u' : name_of(dtype)[0], bits_of(dtype));
}

Texts literals(const Tensor& tensor) {
  if (tensor.dtype() == DType::float32) return mapped(tensor.values<float>(), real_literal<float>);
  if (tensor.dtype() == DType::float64) return mapped(tensor.reals(), real_literal<double>);
  if (tensor.dtype() != DType::uint64) return mapped(tensor.integers(), signed_literal);
  return mapped(tensor.values<uint64_t>(), [](uint64_t value) { return fmt::format("{}u", value); });
}

std::string identifier(std::string_view text) {
  constexpr size_t longest = 40;
  std::string name;
  for (const unsigned char letter : text.substr(text.size() - std::min(text.size(), longest))) {
    if (std::isalnum(letter) != 0)
      name += static_cast<char>(std::tolower(letter));
    else if (!name.empty() && !name.ends_with('_'))
      name += '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() ? "unnamed" : name;
}

// A question mark could start a trigraph.
std::string for_comment(std::string_view text) {
  std::string safe;
  for (const char letter : text::quoted_text(text))
    safe += letter == '*' || letter == '?' ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  return safe;
}

std::string with_words(std::string_view code, const std::function<std::string(std::string_view)>& replace) {
  std::string result;
  for (const auto run : std::views::chunk_by(code, [](char a, char b) { return is_in_word(a) == is_in_word(b); })) {
    const std::string_view text(run);
    result += is_in_word(text[0]) ? replace(text) : std::string(text);
  }
  return result;
}

std::string wrapped(const Texts& items, size_t column, size_t indent) {
  constexpr size_t width = 116;
  std::string text;
  for (const std::string& item : items) {
    if (!text.empty()) {
      const bool fits = column + 2 + item.size() <= width;
      text += fits ? ", " : ",\n" + std::string(indent, ' ');
      column = fits ? column + 2 : indent;
    }
    text += item;
    column += item.size();
  }
  return text;
}

}  // namespace nncv::c
