#include <cmath>

#include "formats/text/constants.h"
#include "formats/text/types.h"
#include "graph/value.h"

namespace nncv::text {
namespace {

constexpr int64_t most_elements = 16;

std::string listed_texts(const Texts& texts) { return fmt::format("[{}]", fmt::join(texts, ", ")); }

// Outside a tensor, the spelling tells the type: 1 is an integer, 1.0 a float32, and 1.0d a float64.
std::string real_text(double value) {
  const auto narrow = static_cast<float>(value);
  const bool is_wide = narrow != value && !std::isnan(value);
  std::string text = is_wide ? fmt::to_string(value) : fmt::to_string(narrow);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return is_wide ? text + "d" : text;
}

// A complex element is its two parts.
Tensor parts_of(const Tensor& tensor) {
  if (kind_of(tensor.dtype()) != Kind::complex) return tensor;
  const DType part = tensor.dtype() == DType::complex64 ? DType::float32 : DType::float64;
  return Tensor::view(part, {2 * tensor.count()}, tensor.bytes(), nullptr);
}

Texts element_texts(const Tensor& tensor) {
  const auto shortest = [](auto value) { return fmt::to_string(value); };
  switch (kind_of(tensor.dtype())) {
    case Kind::string: return mapped(tensor.values<std::string>(), quoted_text);
    case Kind::boolean: return mapped(tensor.integers(), [&](int64_t bit) { return shortest(bit != 0); });
    case Kind::signed_integer: return mapped(tensor.integers(), shortest);
    case Kind::unsigned_integer: return mapped(tensor.values<uint64_t>(), shortest);
    case Kind::complex: return element_texts(parts_of(tensor));
    default: break;
  }
  return tensor.dtype() == DType::float64 ? mapped(tensor.reals(), shortest) : mapped(tensor.values<float>(), shortest);
}

std::string tensor_text(const Tensor& tensor) { return type_of(tensor).text() + elements_text(tensor); }

}  // namespace

bool fits_a_line(const Tensor& tensor) {
  if (tensor.count() > most_elements) return false;
  const Tensor parts = parts_of(tensor);
  if (!is_float(parts.dtype())) return true;
  const auto as_read = [](double value) { return std::isnan(value) ? std::copysign(NAN, value) : value; };
  return Tensor::of(parts.dtype(), parts.extents(), mapped(parts.reals(), as_read)) == parts;
}

std::string elements_text(const Tensor& tensor) {
  return fmt::format("{{{}}}", fmt::join(element_texts(tensor), ", "));
}

std::string operand_text(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (tensor.rank() == 1 && dtype == DType::int64) return listed_texts(element_texts(tensor));
  if (tensor.rank() == 0 && dtype == DType::float32) return real_text(tensor.real());
  if (tensor.rank() == 0 && (dtype == DType::int64 || dtype == DType::boolean)) return element_texts(tensor)[0];
  return tensor_text(tensor);
}

std::string attribute_text(const Attribute::Content& content) {
  if (const auto* integer = std::get_if<int64_t>(&content)) return fmt::to_string(*integer);
  if (const auto* real = std::get_if<double>(&content)) return real_text(*real);
  if (const auto* text = std::get_if<std::string>(&content)) return quoted_text(*text);
  if (const auto* integers = std::get_if<Ints>(&content)) return fmt::format("{}", *integers);
  if (const auto* reals = std::get_if<Reals>(&content)) return listed_texts(mapped(*reals, real_text));
  if (const auto* texts = std::get_if<Texts>(&content)) return listed_texts(mapped(*texts, quoted_text));
  if (const auto* tensor = std::get_if<Tensor>(&content)) return tensor_text(*tensor);
  if (const auto* type = std::get_if<Type>(&content)) return type_text(*type);
  // No core op has the other two kinds, so they are only shown.
  if (const auto* reference = std::get_if<AttributeReference>(&content)) return "@" + spelled(reference->name);
  return "none";
}

}  // namespace nncv::text
