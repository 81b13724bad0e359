#include "formats/text/types.h"

#include "graph/base/limits.h"
#include "graph/base/numbers.h"

namespace nncv::text {
namespace {

/// Reads one size: an expression in Python's syntax.
class SizeReader {
 public:
  explicit SizeReader(Scanner& in) : in_(in), start_(in) {}

  Dim read() try {
    if (in_.accept("?")) return Dim::unknown();
    const Dim size = sum();
    if (size.is_constant() && size.value() < 0)
      start_.fail_here("a size cannot be negative; a free one is ? or a name");
    return size;
  } catch (const Error& error) {
    if (error.diagnostics[0].code != code::bad_value) throw;
    start_.fail_here(error.what());
  }

 private:
  Dim sum() {
    Dim value = term();
    while (true) {
      if (in_.accept("+"))
        value = value + term();
      else if (in_.accept("-"))
        value = value - term();
      else
        return value;
    }
  }

  Dim term() {
    Dim value = factor();
    while (true) {
      if (in_.accept("*"))
        value = value * factor();
      else if (in_.accept("//"))
        value = floor_div(value, factor());
      else
        return value;
    }
  }

  Dim factor() {
    if (in_.offset() - start_.offset() > limits::size_characters)
      start_.fail_here(fmt::format("a size takes more than {} characters", limits::size_characters), code::too_large);
    if (in_.accept("-")) return -factor();
    if (in_.accept("(")) return sum_before(")");

    const Scanner start = in_;
    const std::string_view word = in_.identifier();
    if ((word == "min" || word == "max") && in_.accept("(")) {
      const Dim a = sum_before(","), b = sum_before(")");
      return word == "min" ? min(a, b) : max(a, b);
    }
    if (const auto number = parse_number<int64_t>(word)) return *number;
    if (word.empty() || (word[0] >= '0' && word[0] <= '9')) start.fail_expecting("a size");
    return Dim::symbol(std::string(word));
  }

  Dim sum_before(std::string_view mark) {
    Dim value = sum();
    in_.expect(mark);
    return value;
  }

  Scanner& in_;
  const Scanner start_;
};

std::optional<Shape> read_shape(Scanner& in) {
  in.expect("[");
  if (in.accept("...")) {
    in.expect("]");
    return std::nullopt;
  }
  Shape shape;
  in.list("]", [&] { shape.push_back(SizeReader(in).read()); });
  return shape;
}

}  // namespace

std::string type_text(const Type& type) {
  if (!type.shape) return type.text();
  const auto bounded = [](const Dim& size) {
    return std::ssize(size.text()) > limits::size_characters ? Dim::unknown() : size;
  };
  return type.with_shape(mapped(*type.shape, bounded)).text();
}

bool sees_type(Scanner in) {
  const std::string_view word = in.next_word();
  if (word.empty() || !in.accept(word)) return false;
  return dtype_named(word) ? in.sees("[") : in.sees("(");
}

DType read_dtype(Scanner& in) {
  const DType dtype = dtype_named(in.next_word()).value_or(DType::undefined);
  if (dtype == DType::undefined) in.fail_expecting("an element type such as float32");
  in.expect(name_of(dtype));
  return dtype;
}

std::optional<Dim> parse_size(std::string_view text) try {
  Scanner in(text);
  const Dim size = SizeReader(in).read();
  return in.at_end() && !size.depends_on_data() ? std::optional(size) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

Type read_type(Scanner& in) {
  int open = 0;
  const auto opens = [&](std::string_view container) {
    if (!in.accept(container)) return false;
    in.expect("(");
    ++open;
    return true;
  };
  Type type;
  type.optional = opens("optional");
  if (opens("seq")) type.container = Container::sequence;
  if (opens("map")) {
    type.container = type.container == Container::sequence ? Container::sequence_of_maps : Container::map;
    type.key = read_dtype(in);
    in.expect(",");
  }
  type.dtype = read_dtype(in);
  for (; open > 0; --open) in.expect(")");
  type.shape = read_shape(in);
  return type;
}

}  // namespace nncv::text
