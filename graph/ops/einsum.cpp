#include "graph/ops/einsum.h"

#include <ranges>

namespace nncv::ops {
namespace {

constexpr std::string_view ellipsis = "...";

Ints letters_of(std::string_view text) {
  for (const unsigned char letter : text)
    if (std::isalpha(letter) == 0) fail(code::bad_attribute, "the equation cannot hold \"{}\"", text);
  return {text.begin(), text.end()};
}

Ints labels_of(std::string_view term, int64_t unnamed_axes) {
  const size_t dots = term.find(ellipsis);
  if (dots == std::string_view::npos) return letters_of(term);
  return concat(concat(letters_of(term.substr(0, dots)), iota(-unnamed_axes, 0)),
                letters_of(term.substr(dots + ellipsis.size())));
}

}  // namespace

Equation parse_equation(std::string text, const Ints& input_ranks) {
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow) + ",";
  if (std::ranges::count(left, ',') != std::ssize(input_ranks))
    fail(code::wrong_arity, "the equation \"{}\" is not one for {} inputs", text, input_ranks.size());

  Equation equation;
  std::map<int64_t, int64_t> uses;
  for (const auto [part, rank] : std::views::zip(std::views::split(left, ','), input_ranks)) {
    const std::string_view term(part);
    const Ints& labels = equation.inputs.emplace_back(labels_of(term, rank - std::ssize(labels_of(term, 0))));
    if (std::ssize(labels) != rank) fail(code::shape_mismatch, "the term \"{}\" does not fit rank {}", term, rank);
    for (const int64_t label : labels) ++uses[label];
  }

  if (arrow == std::string::npos) {
    for (const auto& [label, count] : uses)
      if (label < 0 || count == 1) equation.output.push_back(label);
  } else {
    equation.output = labels_of(text.substr(arrow + 2), uses.empty() ? 0 : -uses.begin()->first);
  }
  for (const int64_t label : equation.output)
    if (uses.erase(label) == 0)
      fail(code::bad_attribute, "in \"{}\", the output's {:c} stands twice or in no input", text, label);
  equation.summed = mapped(uses, [](const auto& use) { return use.first; });
  return equation;
}

}  // namespace nncv::ops
