#include "graph/ops/signature.h"

#include <ranges>

namespace nncv {
namespace {

struct Class {
  std::string_view word;
  std::string_view description;
  bool (*holds)(const Type&);
};

constexpr auto classes = std::to_array<Class>({
    {"value", "a value", [](const Type&) { return true; }},
    {"sequence", "a sequence", [](const Type& type) { return type.container == Container::sequence; }},
    {"any", "a tensor", [](const Type&) { return true; }},
    {"number", "a numeric tensor",
     [](const Type& type) { return type.dtype != DType::string && type.dtype != DType::boolean; }},
    {"float", "a floating-point tensor", [](const Type& type) { return is_float(type.dtype); }},
    {"integer", "an integer tensor", [](const Type& type) { return is_integer(type.dtype); }},
    {"index", "int32 or int64",
     [](const Type& type) { return type.dtype == DType::int32 || type.dtype == DType::int64; }},
});

std::string described(const Value& value, int64_t position) {
  return value.name().empty() ? fmt::format("input {}", position) : fmt::format("\"{}\"", value.name());
}

void check_class(const std::string& word, const Value& value, int64_t position) {
  const Type& type = value.type();
  const bool kind_fits = type.container == Container::tensor || word.starts_with("value") || word == "sequence";
  std::string_view wanted = word;
  if (const auto exact = dtype_named(word)) {
    if (kind_fits && type.dtype == *exact) return;
  } else {
    const Class& found = *std::ranges::find_if(classes, [&](const Class& row) { return word.starts_with(row.word); });
    if (kind_fits && found.holds(type)) return;
    wanted = found.description;
  }
  fail(code::type_mismatch, "{} is {}, but must be {}", described(value, position), type.dtype_text(), wanted);
}

// The last operand stands for all that follow it.
const auto& at_or_last(const auto& operands, size_t position) {
  return operands[std::min(position, operands.size() - 1)];
}

}  // namespace

Signature::Signature(const char* text) {
  Operands* side = &inputs_;
  for (const auto part : std::views::split(std::string_view(text), ' ')) {
    const std::string_view word(part);
    const char mark = word.back();
    if (word == "->")
      side = &outputs_;
    else
      side->emplace_back(std::string(word.substr(0, word.find_first_of("?+*"))), mark == '?' || mark == '*',
                         mark == '+' || mark == '*');
  }
}

void Signature::check_count(const Operands& operands, const Values& values, std::string_view side) {
  const auto least = std::ranges::count(operands, false, &Operand::optional);
  if (std::ssize(values) < least) fail(code::wrong_arity, "has {} {}s, but needs {}", values.size(), side, least);
  if (values.size() > operands.size() && (operands.empty() || !operands.back().repeats))
    fail(code::wrong_arity, "has {} {}s, but takes at most {}", values.size(), side, operands.size());
}

std::vector<Type> Signature::check(const Node& node) const {
  check_count(inputs_, node.inputs, "input");
  check_count(outputs_, node.outputs, "output");

  std::map<std::string_view, int64_t> first_of_word;
  for (int64_t k = 0; k < std::ssize(node.inputs); ++k) {
    const Operand& operand = at_or_last(inputs_, k);
    const Value& value = node.inputs[k];
    if (!value && !operand.optional) fail(code::wrong_arity, "input {} is absent, but is not optional", k);
    if (!value) continue;
    check_class(operand.word, value, k);
    const int64_t model = first_of_word.try_emplace(operand.word, k).first->second;
    if (operand.word != "index" && operand.word != "value" && value.dtype() != node.inputs[model].dtype())
      fail(code::type_mismatch, "{} is {} and {} is {}, but both must have one type",
           described(node.inputs[model], model), node.inputs[model].dtype(), described(value, k), value.dtype());
  }

  return mapped(iota(0, std::ssize(node.outputs)), [&](int64_t k) {
    const std::string& word = at_or_last(outputs_, k).word;
    const auto bound = first_of_word.find(word);
    if (bound == first_of_word.end()) return Type{dtype_named(word).value_or(DType::undefined)};
    Type type = node.inputs[bound->second].type().with_shape(std::nullopt);
    type.optional &= word == "value";  // An op that takes the content of an optional gives a plain value.
    return type;
  });
}

bool Signature::shares_output_type(int64_t input) const {
  return at_or_last(inputs_, input).word == outputs_.front().word;
}

bool Signature::share_type(int64_t input, int64_t other) const {
  const std::string& word = at_or_last(inputs_, input).word;
  return word == at_or_last(inputs_, other).word && word != "index" && word != "value";
}

}  // namespace nncv
