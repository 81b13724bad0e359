// Division, min and max of dims. Each simplifies as far as it can, and makes an atom of the rest.
#include "graph/sizes/dim.h"

namespace nncv {
namespace {

Dim atom(Atom::Kind kind, std::string text, const Dim& a, const Dim& b) {
  return Dim({Term{1, {std::make_shared<const Atom>(kind, std::move(text), std::vector{a, b})}}});
}

const Atom* lone_atom(const Term& term, Atom::Kind kind) {
  const bool lone = term.coefficient == 1 && term.factors.size() == 1 && term.factors[0]->kind == kind;
  return lone ? term.factors[0].get() : nullptr;
}

Dim quotient_atom(const Dim& a, const Dim& b) {
  const auto operand = [](const Dim& dim) {
    return dim.is_constant() || dim.is_symbol() ? dim.key() : "(" + dim.key() + ")";
  };
  return atom(Atom::Kind::floor_div, operand(a) + "//" + operand(b), a, b);
}

int64_t floored(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

bool remove_factor(Term& term, const Atom& factor) {
  const auto found = std::ranges::find(term.factors, factor.text, [](const auto& own) { return own->text; });
  if (found == term.factors.end()) return false;
  term.factors.erase(found);
  return true;
}

// What remains under the division has coefficients from 0 to divisor - 1, with no factor in common.
Dim divide_by_positive(const Dim& a, int64_t divisor) {
  std::vector<Term> whole, rest;
  int64_t common = divisor;
  for (const Term& term : a.terms()) {
    const int64_t remainder = term.coefficient % divisor + (term.coefficient % divisor < 0 ? divisor : 0);
    whole.push_back({floored(term.coefficient, divisor), term.factors});
    if (remainder != 0) rest.push_back({remainder, term.factors});
    if (!term.factors.empty()) common = std::gcd(common, remainder);
  }
  if (common == divisor) return Dim(whole);
  for (Term& term : rest) term.coefficient /= common;
  divisor /= common;

  // (x//a + y)//b is (x + a*y)//(a*b), which keeps a stack of strided layers flat.
  for (int64_t k = 0; k < std::ssize(rest); ++k) {
    const Atom* inner = lone_atom(rest[k], Atom::Kind::floor_div);
    if (inner == nullptr || !inner->operands[1].is_constant()) continue;
    const Dim& inner_divisor = inner->operands[1];
    return Dim(whole) + floor_div(inner->operands[0] + inner_divisor * Dim(erased(rest, k)), inner_divisor * divisor);
  }
  return Dim(whole) + quotient_atom(Dim(rest), divisor);
}

bool has_operand(const Dim& dim, Atom::Kind kind, const Dim& operand) {
  const std::vector<Term> terms = dim.terms();
  const Atom* found = terms.size() == 1 ? lone_atom(terms[0], kind) : nullptr;
  return found != nullptr && std::ranges::any_of(found->operands, [&](const Dim& own) {
           return own == operand || has_operand(own, kind, operand);
         });
}

bool is_at_most(const Dim& a, const Dim& b) {
  return at_most(a, b) == Truth::yes || has_operand(a, Atom::Kind::min, b) || has_operand(b, Atom::Kind::max, a);
}

Dim extremum(Atom::Kind kind, const Dim& a, const Dim& b) {
  const bool least = kind == Atom::Kind::min;
  if (is_at_most(a, b)) return least ? a : b;
  if (is_at_most(b, a)) return least ? b : a;
  if (a.key() < b.key()) return extremum(kind, b, a);
  return atom(kind, fmt::format("{}({}, {})", least ? "min" : "max", a.key(), b.key()), a, b);
}

}  // namespace

std::optional<Dim> exact_div(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (b == -1) return -a;
  const Term divisor = b.terms().front();
  Dim quotient = 0, remainder = a;
  while (remainder != 0) {
    Term step = remainder.terms().front();
    if (step.coefficient % divisor.coefficient != 0) return std::nullopt;
    step.coefficient /= divisor.coefficient;
    for (const auto& factor : divisor.factors)
      if (!remove_factor(step, *factor)) return std::nullopt;
    quotient = quotient + Dim({step});
    remainder = remainder - Dim({step}) * b;
  }
  return quotient;
}

Dim common_factor(const Dim& a, const Dim& b) {
  const std::vector<Term> terms = concat(a.terms(), b.terms());
  if (terms.empty()) return 1;
  Term common{0, terms.front().factors};
  for (Term term : terms) {
    common.coefficient = std::gcd(common.coefficient, term.coefficient);
    std::erase_if(common.factors, [&](const auto& factor) { return !remove_factor(term, *factor); });
  }
  // A factor that may be 0 cannot be cancelled.
  std::erase_if(common.factors, [](const auto& factor) { return Dim({Term{1, {factor}}}).bounds().low < 1; });
  return Dim({common});
}

Dim floor_div(const Dim& a, const Dim& b) {
  if (b == 0) fail(code::bad_value, "the size {} is divided by 0", a);
  if (b.is_constant()) {
    if (b.value() < 0) return floor_div(-a, -b);
    return a.is_constant() ? floored(a.value(), b.value()) : divide_by_positive(a, b.value());
  }
  if (const auto quotient = exact_div(a, b)) return *quotient;
  const Dim common = common_factor(a, b);
  return common == 1 ? quotient_atom(a, b) : floor_div(floor_div(a, common), floor_div(b, common));
}

Dim ceil_div(const Dim& a, const Dim& b) {
  if (b.bounds().high < 0) return ceil_div(-a, -b);
  if (const auto quotient = exact_div(a, b)) return *quotient;
  return floor_div(a + b - 1, b);
}

Dim min(const Dim& a, const Dim& b) { return extremum(Atom::Kind::min, a, b); }
Dim max(const Dim& a, const Dim& b) { return extremum(Atom::Kind::max, a, b); }

}  // namespace nncv
