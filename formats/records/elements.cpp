#include "formats/records/elements.h"

#include <cmath>

#include "formats/io/json_text.h"
#include "formats/io/words.h"
#include "graph/base/numbers.h"

namespace nncv {
namespace {

using Complex = std::complex<double>;

std::string shown(std::string_view text) {
  constexpr size_t most = 40;
  return fmt::format("{:?}{}", text.substr(0, most), text.size() > most ? "..." : "");
}

std::string numeral_in(std::string_view text, DecimalMark decimal, DType dtype) {
  if (auto plain = plain_numeral(text, decimal)) return *plain;
  const std::string word = lower_case(trimmed(text));
  if (word == "true" || word == "false") return word == "true" ? "1" : "0";
  const std::string_view advice = is_float(dtype) ? "; NaN stands for a value that is missing" : "";
  if (word.empty()) fail(code::bad_record, "there is no value{}", advice);
  fail(code::bad_record, "{} is not a number{}", shown(text),
       word == "null" || word == "na" || word == "n/a" ? advice : "");
}

// Python's form: "(1+2j)", "2j" or "1".
std::optional<Complex> parse_complex(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j')) return parse_number<double>(text);
  text.remove_suffix(1);
  double first = 0;
  std::string_view rest(std::from_chars(text.begin(), text.end(), first).ptr, text.end());
  if (rest.size() == text.size()) return std::nullopt;
  if (rest.empty()) return Complex(0, first);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  return parse_number<double>(rest).transform([&](double imaginary) { return Complex(first, imaginary); });
}

// A double takes what T's own parser does not: 1e-50 as a float, or 12.0 as an integer.
template <class T>
std::optional<T> narrowed(std::string_view plain) {
  if (const auto exact = parse_number<T>(plain)) return exact;
  const auto wide = parse_number<double>(plain);
  if (!wide) return std::nullopt;
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(*wide) < 1 ? std::optional(static_cast<T>(*wide)) : std::nullopt;
  } else {
    const bool is_exact = std::abs(*wide) < 0x1p53 && *wide == std::floor(*wide) && (std::is_signed_v<T> || *wide >= 0);
    return is_exact ? std::optional(static_cast<T>(*wide)) : std::nullopt;
  }
}

template <class Real>
std::string real_text(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  return fmt::to_string(value);
}

}  // namespace

ElementParser::ElementParser(DType dtype, DecimalMark decimal)
    : dtype_(dtype == DType::undefined ? DType::float32 : dtype), decimal_(decimal) {
  switch (kind_of(dtype_)) {
    case Kind::string: values_ = Texts(); return;
    case Kind::complex: values_ = std::vector<Complex>(); return;
    case Kind::signed_integer: values_ = Ints(); break;
    case Kind::floating: values_ = Reals(); break;
    default: values_ = std::vector<uint64_t>();
  }
  // By way of a double, a float would be rounded twice.
  if (dtype_ == DType::float32) values_ = std::vector<float>();
  lowest_ = lowest_of(dtype_);
  highest_ = highest_of(dtype_);
}

void ElementParser::add(std::string_view text) {
  const auto add_to = [&]<class T>(std::vector<T>& values) {
    std::optional<T> value;
    if constexpr (std::is_same_v<T, std::string>) {
      if (!is_utf8(text)) fail(code::bad_record, "{} is not UTF-8; save the file as UTF-8", shown(text));
      value = text;
    } else if constexpr (std::is_same_v<T, Complex>) {
      value = parse_complex(text);
    } else {
      if (decimal_.mark == '.') value = parse_number<T>(text);
      if (!value) value = narrowed<T>(numeral_in(text, decimal_, dtype_));
      if (value && std::isfinite(*value) && (*value < lowest_ || *value > highest_)) value.reset();
    }
    if (!value) fail(code::bad_record, "{} cannot hold {}", dtype_, shown(text));
    values.push_back(std::move(*value));
  };
  std::visit(add_to, values_);
}

Tensor ElementParser::take(const Ints& extents) {
  const auto take_from = [&](auto& values) {
    Tensor tensor = Tensor::of(dtype_, extents, values);
    values.clear();
    return tensor;
  };
  return std::visit(take_from, values_);
}

Texts exact_texts(const Tensor& tensor) {
  const auto plain = [](auto value) { return fmt::to_string(value); };
  switch (kind_of(tensor.dtype())) {
    case Kind::string: return tensor.values<std::string>();
    case Kind::boolean: return mapped(tensor.integers(), [](int64_t bit) { return fmt::to_string(bit != 0); });
    case Kind::signed_integer: return mapped(tensor.integers(), plain);
    case Kind::unsigned_integer: return mapped(tensor.values<uint64_t>(), plain);
    case Kind::complex:
      return mapped(tensor.values<Complex>(), [](Complex z) { return fmt::format("({}{:+}j)", z.real(), z.imag()); });
    default: break;
  }
  if (tensor.dtype() == DType::float64) return mapped(tensor.reals(), real_text<double>);
  return mapped(tensor.values<float>(), real_text<float>);
}

}  // namespace nncv
