#include "tests/graph/symbols.h"
#include "tests/support/properties.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

TEST(Dim, HasOneFormForEachValue) {
  const std::vector<std::pair<Dim, std::string>> cases = {
      {(n + 1) * (n - 1), "N*N-1"},
      {(w * h) - (h * w), "0"},
      {floor_div(n * 256, 256), "N"},
      {floor_div((h * 2) + 3, 4), "(H+1)//2"},
      {floor_div(h - 3, 2) + 1, "(H+1)//2-1"},
      {ceil_div(ceil_div(ceil_div(h, 2), 2), 2), "(H+7)//8"},
      {floor_div(n * h * 16, n * 32), "H//2"},
      {floor_div(n * (w - 2) * 4, w - 2), "4*N"},
      {-floor_div(h, 2), "-(H//2)"},
      {floor_div(h, 2) * 3, "3*(H//2)"},
      {min(n, n + 1), "N"},
      {max(n, 1), "N"},
      {max(n, min(n, 100)), "N"},
      {max(max(h, w), h), max(w, h).text()},
      {Dim::unknown() + 1, "?"},
  };
  for (const auto& [dim, text] : cases) EXPECT_EQ(dim.text(), text);
}

TEST(Dim, ComparesAsYesNoOrUnknown) {
  EXPECT_EQ(equal(n * 2, n + n), Truth::yes);
  EXPECT_EQ(equal(n * 2, 7), Truth::no);
  EXPECT_EQ(equal(n + 1, 1), Truth::no);
  EXPECT_EQ(equal(n, h), Truth::unknown);
  EXPECT_EQ(equal(Dim::unknown(), Dim::unknown()), Truth::unknown);
  EXPECT_EQ(at_most(n, n * 2), Truth::yes);
  EXPECT_EQ(at_most(n + 4, 4), Truth::no);
}

TEST(Dim, RefusesOverflowAndDivisionByZero) {
  EXPECT_THAT(error_of([] { std::ignore = n * INT64_MAX * 2; }), HasSubstr("does not fit in 64 bits"));
  EXPECT_THAT(error_of([] { floor_div(n, 0); }), HasSubstr("divided by 0"));
}

// An expression, and its value worked out with plain integers.
std::pair<Dim, int64_t> random_expression(int depth, int64_t at_n, int64_t at_h) {
  const int kind = *rc::gen::inRange(0, depth == 0 ? 3 : 10);
  const auto number = *rc::gen::inRange<int64_t>(-9, 10);
  if (kind < 3) return std::array<std::pair<Dim, int64_t>, 3>{{{n, at_n}, {h, at_h}, {number, number}}}[kind];
  const auto [a, x] = random_expression(depth - 1, at_n, at_h);
  const auto [b, y] = random_expression(depth - 1, at_n, at_h);
  const auto floored = [](int64_t top, int64_t bottom) {
    return std::lround(std::floor(static_cast<double>(top) / static_cast<double>(bottom)));
  };
  if (kind == 3) return {a + b, x + y};
  if (kind == 4) return {a * b, x * y};
  if (kind == 5) return {min(a, b), std::min(x, y)};
  if (kind == 6) return {max(a, b), std::max(x, y)};
  if (kind == 7 && y != 0) return {floor_div(a, b), floored(x, y)};
  return number == 0 ? std::pair(a - b, x - y) : std::pair(floor_div(a, number), floored(x, number));
}

TEST(Dim, SimplifyingKeepsTheValueAndBoundsHoldIt) {
  EXPECT_TRUE(holds_for_all(2000, [] {
    const auto at_n = *rc::gen::inRange<int64_t>(1, 20), at_h = *rc::gen::inRange<int64_t>(1, 60);
    const auto [dim, value] = random_expression(3, at_n, at_h);
    RC_LOG() << dim.text();
    RC_ASSERT(dim.substitute({{"N", at_n}, {"H", at_h}}).value() == value);
    RC_ASSERT(dim.bounds().low <= static_cast<double>(value) && static_cast<double>(value) <= dim.bounds().high);
  }));
}

TEST(Constraint, CancelsCommonFactors) {
  using enum Constraint::Relation;
  EXPECT_EQ((Constraint{256, equal, n * 256}).simplified().text(), "N == 1");
  EXPECT_EQ((Constraint{n * h * 3, divisible, n * 96}).simplified().text(), "H divisible by 32");
  EXPECT_EQ((Constraint{h * 2, broadcastable, 8}).simplified().text(), "H == 4");
}

TEST(Constraint, IsDecidedByBindings) {
  const Constraint constraint{h, Constraint::Relation::divisible, 32};
  EXPECT_EQ(constraint.holds(), Truth::unknown);
  EXPECT_EQ(constraint.holds({{"H", 64}}), Truth::yes);
  EXPECT_EQ(constraint.holds({{"H", 65}}), Truth::no);
}

}  // namespace
}  // namespace nncv::test
