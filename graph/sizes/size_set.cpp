#include "graph/sizes/size_set.h"

#include <cmath>

namespace nncv {
namespace {

using Relation = Constraint::Relation;

constexpr int64_t most_tried = 1 << 21;
constexpr size_t most_listed = 4;

/// A dim's value for a size of its one symbol. Substituting would take a hundred times as long.
using Formula = std::function<double(double size)>;
Formula formula_of(const Dim& dim);

Formula formula_of(const Atom& atom) {
  if (atom.operands.empty()) return [](double size) { return size; };
  return [kind = atom.kind, a = formula_of(atom.operands[0]), b = formula_of(atom.operands[1])](double size) {
    if (kind == Atom::Kind::floor_div) return std::floor(a(size) / b(size));
    return kind == Atom::Kind::min ? std::min(a(size), b(size)) : std::max(a(size), b(size));
  };
}

Formula formula_of(const Dim& dim) {
  const auto terms = mapped(dim.terms(), [](const Term& term) {
    return std::pair(term.coefficient, mapped(term.factors, [](const auto& atom) { return formula_of(*atom); }));
  });
  return [terms](double size) {
    double sum = 0;
    for (const auto& [coefficient, factors] : terms) {
      auto product = static_cast<double>(coefficient);
      for (const Formula& factor : factors) product *= factor(size);
      sum += product;
    }
    return sum;
  };
}

bool relates(double a, Relation relation, double b) {
  if (relation == Relation::at_least) return a >= b;
  if (relation == Relation::divisible) return std::fmod(a, b) == 0;
  return a == b || (relation == Relation::broadcastable && (a == 1 || b == 1));
}

/// How often a dim's roundings repeat, and how far its constants can put that off. Neither grows past `most_tried`.
struct Rhythm {
  int64_t period = 1, delay = 0;

  void join(const Rhythm& other) {
    period = std::min(std::lcm(period, other.period), most_tried);
    delay = std::min(delay + other.delay, most_tried);
  }
};

int64_t magnitude(int64_t number) { return std::abs(std::clamp(number, -most_tried, most_tried)); }

Rhythm rhythm_of(const Dim& dim);

Rhythm rhythm_of(const Dim& a, const Dim& b, bool divides) {
  Rhythm rhythm = rhythm_of(a);
  if (divides && b.is_constant() && b != 0)
    rhythm.period = std::min(rhythm.period * magnitude(b.value()), most_tried);
  else
    rhythm.join(rhythm_of(b));
  return rhythm;
}

Rhythm rhythm_of(const Dim& dim) {
  Rhythm rhythm;
  for (const Term& term : dim.terms()) {
    if (term.factors.empty()) rhythm.join({1, magnitude(term.coefficient)});
    for (const auto& atom : term.factors)
      if (!atom->operands.empty())
        rhythm.join(rhythm_of(atom->operands[0], atom->operands[1], atom->kind == Atom::Kind::floor_div));
  }
  return rhythm;
}

std::string alternatives(const Ints& numbers) {
  if (numbers.size() == 1) return fmt::to_string(numbers[0]);
  return fmt::format("{} or {}", fmt::join(first(numbers, std::ssize(numbers) - 1), ", "), numbers.back());
}

std::optional<std::string> demand_on_remainder(const std::set<int64_t>& remainders, int64_t step) {
  Ints starts = listed<int64_t>(remainders);
  std::erase_if(starts, [&](int64_t remainder) { return remainders.contains((remainder + step - 1) % step); });
  if (starts.size() > 1 && remainders.size() > most_listed) return std::nullopt;
  if (starts.size() > 1 || (remainders.size() == 1 && starts[0] != 0))
    return fmt::format("leave a remainder of {} when divided by {}", alternatives(listed<int64_t>(remainders)), step);
  if (!remainders.contains(0))
    return fmt::format("leave a remainder of {} to {} when divided by {}", starts[0], *remainders.rbegin(), step);

  const int64_t below = (step - starts[0]) % step, above = std::ssize(remainders) - 1 - below;
  Texts slack;
  if (below > 0) slack.push_back(fmt::format("{} below", below));
  if (above > 0) slack.push_back(fmt::format("{} above", above));
  if (slack.empty()) return fmt::format("be divisible by {}", step);
  return fmt::format("be divisible by {}, or at most {} such a size", step, fmt::join(slack, " or "));
}

}  // namespace

std::optional<SizeSet> SizeSet::spanning(const std::vector<Constraint>& constraints) {
  Rhythm all;
  for (const Constraint& constraint : constraints) {
    const Rhythm own = rhythm_of(constraint.left, constraint.right, constraint.relation == Relation::divisible);
    all.join({own.period});
    all.delay = std::max(all.delay, own.delay);
  }
  const int64_t limit = 2 * all.period * (all.delay + 4);
  return limit > most_tried ? std::nullopt : std::optional(SizeSet(all.period, limit));
}

bool SizeSet::narrow(const Constraint& constraint) {
  const Formula left = formula_of(constraint.left), right = formula_of(constraint.right);
  return std::erase_if(sizes_, [&](double size) { return !relates(left(size), constraint.relation, right(size)); }) > 0;
}

Ints SizeSet::from(int64_t least, int64_t count) const {
  Ints found;
  for (int64_t size = least; std::ssize(found) < count && (size <= limit_ || is_endless()); ++size) {
    const int64_t listed_twin = size <= limit_ ? size : limit_ - period_ + 1 + ((size - 1) % period_);
    if (std::ranges::binary_search(sizes_, listed_twin)) found.push_back(size);
  }
  return found;
}

bool SizeSet::repeats_every(int64_t step) const {
  const auto fits = [&](int64_t size) {
    return size < sizes_.front() || size > sizes_.back() || std::ranges::binary_search(sizes_, size);
  };
  return std::ranges::all_of(sizes_, [&](int64_t size) { return fits(size - step) && fits(size + step); });
}

std::optional<Texts> SizeSet::demands() const {
  if (sizes_.empty()) return std::nullopt;
  if (!is_endless() && sizes_.size() <= most_listed) return Texts{"be " + alternatives(sizes_)};
  const Ints steps = iota(1, period_ + 1);
  const auto step = std::ranges::find_if(steps, [&](int64_t k) { return period_ % k == 0 && repeats_every(k); });
  if (step == steps.end()) return std::nullopt;

  std::set<int64_t> remainders;
  for (const int64_t size : first(sizes_, *step)) remainders.insert(size % *step);
  Texts demands;
  const auto has_remainder = [&](int64_t size) { return remainders.contains(size % *step); };
  if (std::ranges::any_of(iota(1, sizes_.front()), has_remainder))
    demands.push_back(fmt::format("be at least {}", sizes_.front()));
  if (!is_endless()) demands.push_back(fmt::format("be at most {}", sizes_.back()));
  if (*step == 1) return demands;
  return demand_on_remainder(remainders, *step).transform([&](const std::string& last) {
    return concat(demands, {last});
  });
}

std::string sentence_for(const Constraint& constraint) {
  const std::set<std::string> symbols = constraint.symbols();
  if (auto set = symbols.size() == 1 ? SizeSet::spanning({constraint}) : std::nullopt) {
    set->narrow(constraint);
    if (const Texts demands = set->demands().value_or(Texts()); !demands.empty())
      return fmt::format("{} must {}", *symbols.begin(), fmt::join(demands, " and "));
  }
  const auto& [left, relation, right, origin] = constraint;
  if (relation == Relation::equal) return fmt::format("{} must equal {}", left, right);
  if (relation == Relation::divisible) return fmt::format("{} must be divisible by {}", left, right);
  if (relation == Relation::broadcastable) return fmt::format("{} must equal {}, unless one of them is 1", left, right);
  if (left.is_constant()) return fmt::format("{} must be at most {}", right, left);
  return fmt::format("{} must be at least {}", left, right);
}

}  // namespace nncv
