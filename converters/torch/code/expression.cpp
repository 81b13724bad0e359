#include "converters/torch/code/expression.h"

namespace nncv::torch {
namespace {

enum Binding { choice, comparison, bit_or, bit_xor, bit_and, shift, sum, term, unary, power, atom };

/// They always stand between spaces.
constexpr auto operators = std::to_array<std::pair<std::string_view, Binding>>(
    {{" if ", choice},     {" else ", choice},  {" and ", choice},    {" or ", choice},    {" == ", comparison},
     {" != ", comparison}, {" < ", comparison}, {" <= ", comparison}, {" > ", comparison}, {" >= ", comparison},
     {" | ", bit_or},      {" ^ ", bit_xor},    {" & ", bit_and},     {" << ", shift},     {" >> ", shift},
     {" + ", sum},         {" - ", sum},        {" * ", term},        {" / ", term},       {" // ", term},
     {" % ", term},        {" @ ", term},       {" ** ", power}});

int nesting_by(char letter) { return int{letter == '(' || letter == '['} - int{letter == ')' || letter == ']'}; }

/// How tightly its loosest operator binds.
Binding binding_of(std::string_view code) {
  Binding loosest = code.starts_with('-') || code.starts_with('~') ? unary : atom;
  if (code.starts_with("not ")) return choice;
  for (int depth = 0; !code.empty(); code.remove_prefix(1)) {
    depth += nesting_by(code[0]);
    if (depth > 0 || code[0] != ' ') continue;
    for (const auto& [text, binding] : operators)
      if (code.starts_with(text)) loosest = std::min(loosest, binding);
  }
  return loosest;
}

void place(Code& before, const Code& part, std::string_view after) {
  const Binding own = binding_of(part);
  bool needs_parentheses = own < atom && (after.starts_with('.') || after.starts_with('[') || before.ends_with('-') ||
                                          before.ends_with('~'));
  needs_parentheses |= own == choice && before.ends_with("not ");
  for (const auto& [text, binding] : operators) {
    const bool chains = binding != comparison && binding != power && binding != choice;
    needs_parentheses |=
        (before.ends_with(text) && own <= binding) || (after.starts_with(text) && own < binding + (chains ? 0 : 1));
  }
  before += needs_parentheses ? "(" + part + ")" : part;
}

}  // namespace

Code mark(Mark kind, int64_t number) { return fmt::format("{}{};", std::to_underlying(kind), number); }

Ints marks_in(const Code& code, Mark kind) {
  Ints numbers;
  for (size_t at = 0; (at = code.find(std::to_underlying(kind), at)) != Code::npos;)
    numbers.push_back(std::strtoll(&code[++at], nullptr, 10));
  return numbers;
}

Code with_marks_replaced(const Code& code, Mark kind, const std::function<Code(int64_t)>& replacement) {
  Code result;
  size_t done = 0;
  for (size_t at = 0; (at = code.find(std::to_underlying(kind), done)) != Code::npos;) {
    result += code.substr(done, at - done);
    done = code.find(';', at) + 1;
    place(result, replacement(std::strtoll(&code[at + 1], nullptr, 10)), std::string_view(code).substr(done));
  }
  return result + code.substr(done);
}

Code fill(std::string_view pattern, const Codes& parts) {
  Code result;
  for (const Code& part : parts) {
    const size_t hole = pattern.find("{}");
    result += pattern.substr(0, hole);
    pattern.remove_prefix(hole + 2);
    place(result, part, pattern);
  }
  return result.append(pattern);
}

Code joined(const Codes& items) {
  return fmt::format("{}", fmt::join(items | std::views::filter([](const Code& item) { return !item.empty(); }), ", "));
}

Codes items_of(std::string_view code) {
  Codes items(1);
  for (int depth = 0; !code.empty(); code.remove_prefix(1)) {
    depth += nesting_by(code[0]);
    if (depth == 0 && code.starts_with(", ")) {
      items.emplace_back();
      code.remove_prefix(1);
    } else {
      items.back() += code[0];
    }
  }
  return items;
}

Code call(std::string_view function, const Codes& arguments) {
  return fmt::format("{}({})", function, joined(arguments));
}
Code method(const Code& object, std::string_view name, const Codes& arguments) {
  return fill("{}.", {object}) + call(name, arguments);
}
Code keyword(std::string_view name, const Code& value, std::string_view usual) {
  return value == usual ? "" : fmt::format("{}={}", name, value);
}
Code tuple(const Codes& items) { return "(" + joined(items) + (items.size() == 1 ? ",)" : ")"); }
Code list(const Codes& items) { return "[" + joined(items) + "]"; }

Codes numerals(const Ints& numbers) {
  return mapped(numbers, [](int64_t number) { return fmt::to_string(number); });
}
Code window_sizes(const Ints& sizes) {
  return all_equal(sizes, sizes[0]) ? fmt::to_string(sizes[0]) : tuple(numerals(sizes));
}
Code truth(bool value) { return value ? "True" : "False"; }

Code literal(double value, DType dtype) {
  if (dtype == DType::boolean) return truth(value != 0);
  if (std::isnan(value)) return "torch.nan";
  if (std::isinf(value)) return value > 0 ? "torch.inf" : "-torch.inf";
  if (!is_float(dtype)) return fmt::format("{:.0f}", value);
  // Its shortest spelling is a little too large for the type.
  if (std::abs(value) == highest_of(dtype))
    return fmt::format("torch.finfo({}).{}", torch_type(dtype), value > 0 ? "max" : "min");
  const Code digits = dtype == DType::float64 ? fmt::to_string(value) : fmt::to_string(static_cast<float>(value));
  return digits.find_first_of(".e") == Code::npos ? digits + ".0" : digits;
}

Code literal_of(const Tensor& one_element) {
  return is_integer(one_element.dtype()) ? fmt::to_string(one_element.integer())
                                         : literal(one_element.real(), one_element.dtype());
}

bool has_torch_type(DType dtype) {
  using enum DType;
  return std::ranges::contains(
      std::array{float32, float64, float16, bfloat16, int64, int32, int16, int8, uint8, boolean}, dtype);
}

Code torch_type(DType dtype) { return fmt::format("torch.{}", dtype); }

}  // namespace nncv::torch
