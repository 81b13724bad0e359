#include "graph/sizes/constraint.h"

namespace nncv {
namespace {

Truth either(Truth a, Truth b) {
  if (a == Truth::yes || b == Truth::yes) return Truth::yes;
  return a == Truth::no ? b : a;
}

}  // namespace

Truth Constraint::holds(const Bindings& bindings) const {
  const Dim a = left.substitute(bindings), b = right.substitute(bindings);
  if (relation == Relation::equal) return equal(a, b);
  if (relation == Relation::at_least) return at_most(b, a);
  if (relation == Relation::broadcastable) return either(equal(a, b), either(equal(a, 1), equal(b, 1)));
  if (exact_div(a, b)) return Truth::yes;
  return b == 0 ? Truth::no : equal(a, floor_div(a, b) * b);
}

Constraint Constraint::simplified() const {
  if (relation == Relation::broadcastable) {
    const bool stretches = equal(left, 1) != Truth::no || equal(right, 1) != Truth::no;
    return stretches ? *this : Constraint{left, Relation::equal, right, origin}.simplified();
  }
  Dim a = left, b = right;
  if (relation != Relation::divisible) {
    std::vector<Term> positive = (left - right).terms();
    std::erase_if(positive, [](const Term& term) { return term.coefficient < 0; });
    a = Dim(positive);
    b = a - (left - right);
    if (relation == Relation::equal && a.is_constant()) std::swap(a, b);
  }
  const Dim common = common_factor(a, b);
  return {floor_div(a, common), relation, floor_div(b, common), origin};
}

std::set<std::string> Constraint::symbols() const {
  std::set<std::string> names = left.symbols();
  names.merge(right.symbols());
  return names;
}

std::string Constraint::text() const {
  if (relation == Relation::equal) return fmt::format("{} == {}", left, right);
  if (relation == Relation::at_least) return fmt::format("{} >= {}", left, right);
  if (relation == Relation::divisible) return fmt::format("{} divisible by {}", left, right);
  return fmt::format("{} == {}, unless one of them is 1", left, right);
}

}  // namespace nncv
