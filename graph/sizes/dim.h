#pragma once

#include <fmt/ranges.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "graph/base/diagnostic.h"
#include "graph/base/lists.h"

namespace nncv {

struct Atom;
class Dim;
using Bindings = std::map<std::string, Dim>;

/// A coefficient times a product of atoms, which are sorted by their text.
struct Term {
  int64_t coefficient;
  std::vector<std::shared_ptr<const Atom>> factors;
};

struct Interval {
  double low, high;
};

/// An integer that may depend on free sizes: a polynomial in canonical form, so that equal forms mean equal values.
/// Arithmetic that overflows is an error.
class Dim {
 public:
  Dim(int64_t value = 0) : constant_(value) {}
  explicit Dim(std::vector<Term> terms);

  /// A free size of an input. Expressions are simplified on the assumption that it is at least `least`, which is 0
  /// or 1.
  static Dim symbol(std::string name, int64_t least = 1);
  /// A size that only the data decides. It may be 0, and equals nothing but itself.
  static Dim unknown();
  /// The same for a tensor's element, which may be negative too.
  static Dim unknown_integer();

  [[nodiscard]] bool is_constant() const { return !terms_; }
  /// The number; a dim that is not constant is refused as needing a fixed shape.
  [[nodiscard]] int64_t value() const;
  [[nodiscard]] bool is_symbol() const;
  [[nodiscard]] bool depends_on_data() const;
  [[nodiscard]] std::vector<Term> terms() const;
  [[nodiscard]] std::set<std::string> symbols() const;
  /// `least_free_size` overrides what each symbol assumes.
  [[nodiscard]] Interval bounds(std::optional<int64_t> least_free_size = {}) const;
  [[nodiscard]] bool may_be_zero() const { return bounds().low <= 0 && bounds().high >= 0; }
  [[nodiscard]] Dim substitute(const Bindings& bindings) const;

  /// In Python's syntax, or "?" where the data decides.
  [[nodiscard]] std::string text() const;
  /// As `text`, but telling unknowns apart.
  [[nodiscard]] std::string key() const;

  /// Whether the forms are the same. `equal` also tells "no" from "unknown".
  friend bool operator==(const Dim& a, const Dim& b);

 private:
  int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

/// A factor that cannot be multiplied out.
struct Atom {
  enum class Kind { symbol, unknown, unknown_integer, floor_div, min, max };
  Kind kind;
  std::string text;
  std::vector<Dim> operands = {};
  /// Of a symbol.
  int64_t least = 1;
};

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);
Dim floor_div(const Dim& a, const Dim& b);
Dim ceil_div(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);

/// `a / b`, if it is whole for every value of the symbols.
std::optional<Dim> exact_div(const Dim& a, const Dim& b);
/// The largest term that divides every term of both.
Dim common_factor(const Dim& a, const Dim& b);

enum class Truth { no, yes, unknown };
Truth equal(const Dim& a, const Dim& b);
Truth at_most(const Dim& a, const Dim& b);

}  // namespace nncv

template <>
struct fmt::formatter<nncv::Dim> : nncv::TextFormatter {};
