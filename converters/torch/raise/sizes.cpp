// Arithmetic on shapes, as Python on `x.shape`.
#include <regex>

#include "converters/torch/raise/scribe.h"
#include "graph/base/numbers.h"
#include "graph/ops/properties.h"
#include "reference/reference.h"

namespace nncv::torch {
namespace {

const std::map<std::string_view, std::string_view> python_operators = {{"Abs", "abs({})"},
                                                                       {"Add", "{} + {}"},
                                                                       {"And", "{} and {}"},
                                                                       {"Div", "int({} / {})"},
                                                                       {"Equal", "{} == {}"},
                                                                       {"Greater", "{} > {}"},
                                                                       {"GreaterOrEqual", "{} >= {}"},
                                                                       {"Less", "{} < {}"},
                                                                       {"LessOrEqual", "{} <= {}"},
                                                                       {"Max", "max({}, {})"},
                                                                       {"Min", "min({}, {})"},
                                                                       {"Mod", "{} % {}"},
                                                                       {"Mul", "{} * {}"},
                                                                       {"Neg", "-{}"},
                                                                       {"Not", "not {}"},
                                                                       {"Or", "{} or {}"},
                                                                       {"Sub", "{} - {}"},
                                                                       {"Where", "{} if {} else {}"}};

bool is_never_negative(const Value& value) {
  const auto elements = value.elements();
  return elements && std::ranges::all_of(*elements, [](const Dim& element) { return element.bounds().low >= 0; });
}

/// The reference moves the numbers' places as the op would move the numbers.
std::optional<Codes> moved(const Call& op) {
  Codes all;
  Data inputs;
  for (const auto [k, input] : std::views::enumerate(op.node().inputs)) {
    const bool is_data = k == 0 || op.node().op == "Concat";
    const auto numbers = op.scribe.numbers_of(input);
    if (is_data ? !numbers : input && input.known() == nullptr) return std::nullopt;
    if (is_data) {
      inputs.emplace_back(
          Tensor::of(DType::int64, input.extents(), iota(std::ssize(all), std::ssize(all) + std::ssize(*numbers))));
      all = concat(std::move(all), *numbers);
    } else {
      inputs.push_back(input ? Datum(*input.known()) : Datum());
    }
  }
  return picked(all, reference::interpret(op.node(), inputs)[0].tensor().integers());
}

/// What needs no run to be known, and what Python has a word for.
std::optional<Code> shortcut(const std::string& op, const Codes& operands) {
  const Code &a = operands.front(), &b = operands.back();
  if (op == "Not" && (a == "True" || a == "False")) return truth(a == "False");
  static const std::regex plain_equation(R"(([^ ]+) == ([^ ]+))");
  if (op == "Not" && std::regex_match(a, plain_equation)) return std::regex_replace(a, plain_equation, "$1 != $2");
  if (op == "And" || op == "Or") {
    Code neutral = truth(op == "And"), decisive = truth(op == "Or");
    if (a == decisive || b == decisive) return decisive;
    if (a == neutral || b == neutral) return a == neutral ? b : a;
  }
  if (op == "Where") {
    const Code& condition = operands[1];
    if (condition == "True" || condition == "False") return condition == "True" ? a : b;
    if (condition == fill("{} < {}", {a, b}) || condition == fill("{} > {}", {b, a})) return call("min", {a, b});
    if (condition == fill("{} > {}", {a, b}) || condition == fill("{} < {}", {b, a})) return call("max", {a, b});
  }
  const auto left = parse_number<int64_t>(a), right = parse_number<int64_t>(b);
  if ((op.contains("Equal") || op == "Less" || op == "Greater") && (a == b || (left && right)))
    return truth(a == b ? op.contains("Equal") : op.starts_with(*left < *right ? "Less" : "Greater"));
  return std::nullopt;
}

std::optional<Codes> computed(const Call& op, int64_t count) {
  const Node& node = op.node();
  std::string_view pattern = python_operators.at(node.op);
  if (op.flag("fmod", false) || std::ranges::count(pattern, '{') != std::ssize(node.inputs)) return std::nullopt;
  if (node.op == "Div" && std::ranges::all_of(node.inputs, is_never_negative)) pattern = "{} // {}";
  std::vector<Codes> operands;
  for (const Value& input : node.inputs) {
    const auto numbers = is_float(input.dtype()) ? std::nullopt : op.scribe.numbers_of(input);
    if (!numbers) return std::nullopt;
    operands.push_back(*numbers);
  }
  if (node.op == "Where") std::swap(operands[0], operands[1]);
  return mapped(iota(0, count), [&](int64_t k) {
    const Codes own = mapped(operands, [&](const Codes& numbers) { return numbers[k % std::ssize(numbers)]; });
    return shortcut(node.op, own).value_or(fill(pattern, own));
  });
}

std::optional<Codes> numbers_for(const Call& op, int64_t count) {
  const Node& node = op.node();
  if (node.op == "Size") return Codes{method(op.x(), "numel")};
  if (node.op == "Shape") {
    const int64_t rank = op.input(0).rank(), given = op.integer("start", 0);
    const int64_t start = std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
    return mapped(iota(start, start + count), [&](int64_t axis) { return op.size(axis); });
  }
  if (std::ranges::none_of(node.inputs, [&](const Value& input) { return op.scribe.is_made_of_numbers(input); }))
    return std::nullopt;
  if (python_operators.contains(node.op)) return computed(op, count);
  auto own = op.scribe.numbers_of(op.input(0));
  if (node.op == "Cast" && is_integer(op.input(0).dtype()) && is_integer(op.output().dtype())) return own;
  if (node.op == "ReduceProd" && own && !own->empty() && count == 1)
    return Codes{std::ranges::fold_left(drop(*own, 1), own->front(),
                                        [](const Code& a, const Code& b) { return fill("{} * {}", {a, b}); })};
  const bool moves =
      has_trait(node, Trait::reshapes) || node.op == "Concat" || node.op == "Gather" || node.op == "Slice";
  return moves ? moved(op) : std::nullopt;
}

}  // namespace

bool follow_sizes(const Call& op) {
  constexpr int64_t most_elements = 16;
  constexpr size_t longest_expression = 48;
  const Value result = op.output();
  if (op.node().outputs.size() != 1 || !result.type().is_fixed() || result.rank() > 1 ||
      product(result.extents()) > most_elements)
    return false;
  if (result.dtype() != DType::int64 && result.dtype() != DType::int32 && result.dtype() != DType::boolean)
    return false;
  auto numbers = numbers_for(op, product(result.extents()));
  if (!numbers) return false;

  const auto elements = result.dtype() == DType::boolean ? std::nullopt : result.elements();
  for (const auto [k, number] : std::views::enumerate(*numbers)) {
    if (elements && (*elements)[k].is_constant()) number = fmt::to_string((*elements)[k].value());
    if (number.size() <= longest_expression) continue;
    const int64_t variable = op.scribe.declare(Type(), "size");
    op.scribe.add_line({variable}, std::exchange(number, mark(Mark::variable, variable)));
  }
  op.scribe.set_numbers(result, *std::move(numbers));
  return true;
}

}  // namespace nncv::torch
