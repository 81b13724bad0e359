#include "formats/text/constants.h"
#include "formats/text/types.h"
#include "graph/base/numbers.h"

namespace nncv::text {
namespace {

template <class T>
T read_number(Scanner& in, DType dtype, std::string_view suffix = "") {
  const Scanner start = in;
  const std::string_view text = in.number();
  const auto number = parse_number<T>(text.substr(0, text.size() - suffix.size()));
  if (!number) start.fail_here(fmt::format("{:.40} is no {}", text, dtype));
  return *number;
}

int64_t read_integer(Scanner& in) { return read_number<int64_t>(in, DType::int64); }

bool sees_truth(const Scanner& in) { return in.next_word() == "true" || in.next_word() == "false"; }

int64_t read_truth(Scanner& in) {
  if (in.accept("true")) return 1;
  if (!in.accept("false")) in.fail_expecting("true or false");
  return 0;
}

// The type of a number that stands outside a tensor.
DType spelled_type(Scanner in) {
  const std::string_view text = in.number();
  if (text.find_first_not_of("-0123456789") == std::string_view::npos) return DType::int64;
  return text.ends_with('d') ? DType::float64 : DType::float32;
}

double read_real(Scanner& in) {
  switch (spelled_type(in)) {
    case DType::float32: return read_number<float>(in, DType::float32);
    case DType::float64: return read_number<double>(in, DType::float64, "d");
    default: return static_cast<double>(read_integer(in));
  }
}

template <class T>
T read_in_range(Scanner& in, DType dtype) {
  const Scanner start = in;
  const T number = read_number<T>(in, dtype);
  if (bits_of(dtype) < 64 && (number < lowest_of(dtype) || number > highest_of(dtype)))
    start.fail_here(fmt::format("{} is no {}", number, dtype));
  return number;
}

/// The elements up to the closing brace, as a list.
Tensor read_list(Scanner& in, DType dtype) {
  const auto all = [&](auto read_one) {
    std::vector<decltype(read_one())> elements;
    in.list("}", [&] { elements.push_back(read_one()); });
    return Tensor::of(dtype, {std::ssize(elements)}, elements);
  };
  switch (kind_of(dtype)) {
    case Kind::string: return all([&] { return in.quoted(); });
    case Kind::boolean: return all([&] { return read_truth(in); });
    case Kind::signed_integer: return all([&] { return read_in_range<int64_t>(in, dtype); });
    case Kind::unsigned_integer: return all([&] { return read_in_range<uint64_t>(in, dtype); });
    default: break;
  }
  // Rounding a decimal to a double first could give another float.
  if (dtype == DType::float32) return all([&] { return read_number<float>(in, dtype); });
  return all([&] { return read_number<double>(in, dtype); });
}

Attribute::Content read_attribute_list(Scanner& in) {
  if (in.sees("\"")) {
    Texts texts;
    in.list("]", [&] { texts.push_back(in.quoted()); });
    return texts;
  }
  Ints integers;
  Reals reals;
  in.list("]", [&] {
    if (Scanner again = in; spelled_type(in) == DType::int64) integers.push_back(read_integer(again));
    reals.push_back(read_real(in));
  });
  if (integers.size() == reals.size()) return integers;
  return reals;
}

}  // namespace

Tensor read_elements(Scanner& in, const Type& type) {
  const Scanner start = in;
  if (!type.is_fixed()) in.fail_here(fmt::format("a constant is a tensor of a fixed shape, not {}", type));
  in.expect("{");
  const bool is_complex = kind_of(type.dtype) == Kind::complex;
  const DType part = type.dtype == DType::complex64 ? DType::float32 : DType::float64;
  const Tensor listed = read_list(in, is_complex ? part : type.dtype);

  const Ints extents = to_extents(*type.shape);
  const double needed = std::ranges::fold_left(extents, is_complex ? 2.0 : 1.0, std::multiplies{});
  if (needed != static_cast<double>(listed.count()))
    start.fail_here(fmt::format("{} takes {} values, not {}", type, needed, listed.count()));
  if (!is_complex) return listed.reshaped(extents);
  return Tensor::view(type.dtype, extents, listed.bytes(), std::make_shared<const Tensor>(listed));
}

std::optional<Tensor> read_operand(Scanner& in) {
  if (sees_type(in)) {
    const Type type = read_type(in);
    return read_elements(in, type);
  }
  if (in.accept("[")) {
    Ints integers;
    in.list("]", [&] { integers.push_back(read_integer(in)); });
    return Tensor::list(integers);
  }
  if (sees_truth(in)) return Tensor::list({read_truth(in)}).cast(DType::boolean).reshaped({});
  if (!in.sees_number()) return std::nullopt;
  const DType dtype = spelled_type(in);
  return dtype == DType::int64 ? Tensor::list({read_integer(in)}).reshaped({}) : Tensor::scalar(dtype, read_real(in));
}

Attribute::Content read_attribute(Scanner& in) {
  if (in.sees("\"")) return in.quoted();
  if (in.accept("[")) return read_attribute_list(in);
  if (sees_truth(in)) return read_truth(in);
  if (in.sees_number()) {
    if (spelled_type(in) == DType::int64) return read_integer(in);
    return read_real(in);
  }
  if (sees_type(in)) {
    Type type = read_type(in);
    if (in.sees("{")) return read_elements(in, type);
    return type;
  }
  if (!dtype_named(in.next_word())) in.fail_expecting("a number, a text in quotes, a list, a tensor or a type");
  return static_cast<int64_t>(read_dtype(in));
}

}  // namespace nncv::text
