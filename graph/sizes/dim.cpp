// The polynomial itself: canonical form, ring operations, bounds and text. dim_atoms.cpp has division, min and max.
#include "graph/sizes/dim.h"

#include <atomic>
#include <cmath>

#include "graph/base/limits.h"

namespace nncv {
namespace {

[[noreturn]] void overflow() { fail(code::bad_value, "a size does not fit in 64 bits"); }

int64_t checked_sum(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) overflow();
  return sum;
}

int64_t checked_product(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) overflow();
  return product;
}

const std::string& text_of(const std::shared_ptr<const Atom>& atom) { return atom->text; }

bool same_factors(const Term& a, const Term& b) {
  return std::ranges::equal(a.factors, b.factors, {}, text_of, text_of);
}

// Higher degrees first. Long division relies on multiplication keeping this order.
bool comes_before(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, {}, text_of, text_of);
}

Dim leaf(Atom::Kind kind, std::string text, int64_t least = 1) {
  return Dim({Term{1, {std::make_shared<const Atom>(kind, std::move(text), std::vector<Dim>(), least)}}});
}

std::string fresh_name() {
  static std::atomic<int64_t> count = 0;
  return fmt::format("?{}", ++count);
}

Interval operator*(Interval a, Interval b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };  // Even if the other is infinite.
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

Interval bounds_of(const Atom& atom, std::optional<int64_t> least_free_size) {
  if (atom.kind == Atom::Kind::symbol) return {static_cast<double>(least_free_size.value_or(atom.least)), HUGE_VAL};
  if (atom.kind == Atom::Kind::unknown) return {0, HUGE_VAL};
  if (atom.kind == Atom::Kind::unknown_integer) return {-HUGE_VAL, HUGE_VAL};

  const Interval a = atom.operands[0].bounds(least_free_size), b = atom.operands[1].bounds(least_free_size);
  if (atom.kind == Atom::Kind::min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (atom.kind == Atom::Kind::max) return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (b.low < 0) return {-HUGE_VAL, HUGE_VAL};
  const double least_divisor = std::max(b.low, 1.0);
  return {std::floor(a.low / (a.low < 0 ? least_divisor : b.high)),
          std::floor(a.high / (a.high < 0 ? b.high : least_divisor))};
}

Dim substituted(const std::shared_ptr<const Atom>& atom, const Bindings& bindings) {
  if (atom->operands.empty()) {
    const auto found = bindings.find(atom->text);
    return found == bindings.end() ? Dim({Term{1, {atom}}}) : found->second;
  }
  const Dim a = atom->operands[0].substitute(bindings), b = atom->operands[1].substitute(bindings);
  if (atom->kind == Atom::Kind::floor_div) return floor_div(a, b);
  return atom->kind == Atom::Kind::min ? min(a, b) : max(a, b);
}

// Products, sums and nesting could each double an expression at every layer.
bool is_unwieldy(const std::vector<Term>& terms) {
  const auto is_long = [](const auto& atom) {
    return !atom->operands.empty() && atom->text.size() > limits::factor_characters;
  };
  return terms.size() > limits::size_terms || std::ranges::any_of(terms, [&](const Term& term) {
           return term.factors.size() > limits::size_factors || std::ranges::any_of(term.factors, is_long);
         });
}

Dim unknown_within(Interval range) { return range.low >= 0 ? Dim::unknown() : Dim::unknown_integer(); }

std::string text_of_term(const Term& term, bool leads) {
  const bool negative = term.coefficient < 0;
  const std::string magnitude = fmt::to_string(term.coefficient).substr(negative ? 1 : 0);
  std::vector<std::string> parts;
  if (magnitude != "1" || term.factors.empty()) parts.push_back(magnitude);

  // Python reads both -a//2 and 3*a//2 as a division of the whole.
  const bool stands_alone = parts.empty() && term.factors.size() == 1 && !(negative && leads);
  for (const auto& atom : term.factors)
    parts.push_back(atom->kind == Atom::Kind::floor_div && !stands_alone ? "(" + atom->text + ")" : atom->text);
  const char* plus = leads ? "" : "+";
  return fmt::format("{}{}", negative ? "-" : plus, fmt::join(parts, "*"));
}

}  // namespace

Dim::Dim(std::vector<Term> terms) {
  for (Term& term : terms) std::ranges::sort(term.factors, {}, text_of);
  std::ranges::sort(terms, comes_before);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (!merged.empty() && same_factors(merged.back(), term))
      merged.back().coefficient = checked_sum(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });

  if (merged.empty()) return;
  if (merged.front().factors.empty())
    constant_ = merged.front().coefficient;
  else
    terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
  if (terms_ && is_unwieldy(*terms_)) *this = unknown_within(bounds());
}

Dim Dim::symbol(std::string name, int64_t least) { return leaf(Atom::Kind::symbol, std::move(name), least); }
Dim Dim::unknown() { return leaf(Atom::Kind::unknown, fresh_name()); }
Dim Dim::unknown_integer() { return leaf(Atom::Kind::unknown_integer, fresh_name()); }

int64_t Dim::value() const {
  if (terms_) fail(code::needs_shape, "the size {} must be a fixed number here; fix it with --shape or --dim", *this);
  return constant_;
}

bool Dim::is_symbol() const {
  if (!terms_ || terms_->size() != 1) return false;
  const Term& term = terms_->front();
  return term.coefficient == 1 && term.factors.size() == 1 && term.factors[0]->kind == Atom::Kind::symbol;
}

bool Dim::depends_on_data() const {
  return terms_ && std::ranges::any_of(*terms_, [](const Term& term) {
           return std::ranges::any_of(term.factors, [](const auto& atom) { return atom->text.contains('?'); });
         });
}

std::vector<Term> Dim::terms() const {
  if (terms_) return *terms_;
  if (constant_ == 0) return {};
  return {Term{constant_, {}}};
}

std::set<std::string> Dim::symbols() const {
  std::set<std::string> names;
  for (const Term& term : terms()) {
    for (const auto& atom : term.factors) {
      if (atom->kind == Atom::Kind::symbol) names.insert(atom->text);
      for (const Dim& operand : atom->operands) names.merge(operand.symbols());
    }
  }
  return names;
}

Interval Dim::bounds(std::optional<int64_t> least_free_size) const {
  const auto exactly = [](int64_t value) { return Interval{static_cast<double>(value), static_cast<double>(value)}; };
  if (!terms_) return exactly(constant_);
  Interval sum{0, 0};
  for (const Term& term : *terms_) {
    Interval product = exactly(term.coefficient);
    for (const auto& atom : term.factors) product = product * bounds_of(*atom, least_free_size);
    sum = {sum.low + product.low, sum.high + product.high};
  }
  return sum;
}

Dim Dim::substitute(const Bindings& bindings) const {
  if (!terms_) return *this;
  Dim sum = 0;
  for (const Term& term : *terms_) {
    Dim product = term.coefficient;
    for (const auto& atom : term.factors) product = product * substituted(atom, bindings);
    sum = sum + product;
  }
  return sum;
}

std::string Dim::text() const { return depends_on_data() ? "?" : key(); }

std::string Dim::key() const {
  if (!terms_) return fmt::to_string(constant_);
  std::string text;
  for (const Term& term : *terms_) text += text_of_term(term, text.empty());
  return text;
}

bool operator==(const Dim& a, const Dim& b) {
  if (!a.terms_ || !b.terms_) return a.terms_ == b.terms_ && a.constant_ == b.constant_;
  return std::ranges::equal(*a.terms_, *b.terms_, [](const Term& x, const Term& y) {
    return x.coefficient == y.coefficient && same_factors(x, y);
  });
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_sum(a.value(), b.value());
  return Dim(concat(a.terms(), b.terms()));
}

Dim operator-(const Dim& a) { return a * -1; }
Dim operator-(const Dim& a, const Dim& b) { return a + -b; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return checked_product(a.value(), b.value());
  const std::vector<Term> left = a.terms(), right = b.terms();
  if (left.size() * right.size() > limits::size_terms) return unknown_within(a.bounds() * b.bounds());
  std::vector<Term> products;
  for (const Term& x : left)
    for (const Term& y : right)
      products.push_back({checked_product(x.coefficient, y.coefficient), concat(x.factors, y.factors)});
  return Dim(std::move(products));
}

Truth equal(const Dim& a, const Dim& b) {
  if (a == b) return Truth::yes;
  if (a.is_constant() && b.is_constant()) return Truth::no;
  const Dim difference = a - b;
  const Interval range = difference.bounds();
  if (range.low > 0 || range.high < 0) return Truth::no;

  int64_t step = 0, offset = 0;  // 2*N is never 7.
  for (const Term& term : difference.terms()) {
    if (term.factors.empty())
      offset = term.coefficient;
    else
      step = std::gcd(step, term.coefficient);
  }
  return step != 0 && offset % step == 0 ? Truth::unknown : Truth::no;
}

Truth at_most(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return a.value() <= b.value() ? Truth::yes : Truth::no;
  const Interval room = (b - a).bounds();
  if (room.low >= 0) return Truth::yes;
  return room.high < 0 ? Truth::no : Truth::unknown;
}

}  // namespace nncv
