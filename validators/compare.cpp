#include "validators/compare.h"

#include <cmath>
#include <complex>
#include <ranges>

#include "formats/text/listing.h"

namespace nncv {
namespace {

// Kernels differ in what they make of numbers too small for a normal float32.
constexpr double underflow = 1e-35;

template <class T>
std::vector<Gap> gaps_between(const Tensor& got, const Tensor& expected, double rtol, double atol) {
  const std::vector<T> have = got.values<T>(), want = expected.values<T>();
  std::vector<Gap> gaps(have.size());
  for (size_t k = 0; k < gaps.size(); ++k) {
    const T &a = have[k], &b = want[k];
    if constexpr (std::is_same_v<T, std::string>) {
      gaps[k] = {a == b ? 0 : HUGE_VAL, 0};
    } else if constexpr (std::is_integral_v<T>) {
      const auto distance = static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
      gaps[k] = {static_cast<double>(distance), atol + (rtol * std::abs(static_cast<double>(b)))};
    } else {
      const bool are_alike = a == b || (a != a && b != b);
      const double error = are_alike ? 0 : std::abs(a - b), size = std::abs(b);
      gaps[k] = {std::isnan(error) ? HUGE_VAL : error, atol + (std::isfinite(size) ? rtol * size : 0)};
    }
  }
  return gaps;
}

std::vector<Gap> gaps_of(const Tensor& got, const Tensor& expected, const Tolerance& tolerance) {
  const double of_got = precision_of(got.dtype()), of_expected = precision_of(expected.dtype());
  const bool is_whole = of_got == 0 || of_expected == 0;
  const double rtol =
      tolerance.rtol.value_or(is_whole ? 0 : std::max({tolerance.usual_rtol, 2 * of_got, 2 * of_expected}));
  const double atol = tolerance.atol.value_or(std::max(underflow, tolerance.least_atol));
  if (got.dtype() == DType::string) return gaps_between<std::string>(got, expected, rtol, atol);
  if (of_got == 0 && of_expected == 0) return gaps_between<int64_t>(got, expected, rtol, atol);
  if (kind_of(got.dtype()) == Kind::complex || kind_of(expected.dtype()) == Kind::complex)
    return gaps_between<std::complex<double>>(got, expected, rtol, atol);
  return gaps_between<double>(got, expected, rtol, atol);
}

std::string contrasted(Contrast contrast, const auto& got, const auto& expected) {
  return "it is " + fmt::format(fmt::runtime(contrast), got, expected);
}

std::optional<std::string> difference_in_form(const Datum& got, const Datum& expected, Contrast contrast) {
  if (got.description() != expected.description())
    return contrasted(contrast, got.description(), expected.description());
  const std::vector<Tensor> have = tensors_in(got), want = tensors_in(expected);
  if (have.size() != want.size())
    return contrasted(contrast, fmt::format("a list of {} tensors", have.size()),
                      fmt::format("one of {}", want.size()));
  for (const auto& [a, b] : std::views::zip(have, want))
    if (a.extents() != b.extents() || (a.dtype() == DType::string) != (b.dtype() == DType::string))
      return contrasted(contrast, type_of(a), type_of(b));
  return std::nullopt;
}

std::string describe(const Tensor& got, const Tensor& expected, const Ints& misses, Contrast contrast) {
  std::string values =
      contrasted(contrast, preview(got.take({}, {misses[0]}), 1), preview(expected.take({}, {misses[0]}), 1));
  if (got.rank() == 0) return values;
  const Ints strides = strides_of(got.extents());
  const Ints index =
      mapped(iota(0, got.rank()), [&](int64_t axis) { return misses[0] / strides[axis] % got.extents()[axis]; });
  return fmt::format("{} of {} values differ; at {} {}", misses.size(), got.count(), index, values);
}

/// Visits each pair of tensors that some of the positions lie in, with the positions inside it.
void for_each_part(const Ints& positions, const Datum& got, const Datum& expected,
                   const std::function<void(const Tensor&, const Tensor&, const Ints&)>& visit) {
  const std::vector<Tensor> have = tensors_in(got), want = tensors_in(expected);
  auto next = positions.begin();
  int64_t start = 0;
  for (const auto& [a, b] : std::views::zip(have, want)) {
    Ints inside;
    for (; next != positions.end() && *next < start + a.count(); ++next) inside.push_back(*next - start);
    if (!inside.empty()) visit(a, b, inside);
    start += a.count();
  }
}

}  // namespace

Comparison compare(const Datum& got, const Datum& expected, const Tolerance& tolerance, Contrast contrast) {
  Comparison result{difference_in_form(got, expected, contrast)};
  if (result.difference) return result;
  const std::vector<Tensor> have = tensors_in(got), want = tensors_in(expected);
  Ints misses;
  int64_t start = 0;
  for (const auto& [a, b] : std::views::zip(have, want)) {
    int64_t position = std::exchange(start, start + a.count());
    if (a == b) continue;
    for (const auto [error, allowed] : gaps_of(a, b, tolerance)) {
      if (error > allowed) misses.push_back(position);
      if (std::isfinite(error)) result.largest_error = std::max(result.largest_error, error);
      ++position;
    }
  }
  set_misses(result, std::move(misses), got, expected, contrast);
  return result;
}

void set_misses(Comparison& comparison, Ints misses, const Datum& got, const Datum& expected, Contrast contrast) {
  comparison.difference.reset();
  for_each_part(misses, got, expected, [&](const Tensor& a, const Tensor& b, const Ints& inside) {
    if (!comparison.difference) comparison.difference = describe(a, b, inside, contrast);
  });
  comparison.misses = std::move(misses);
}

std::vector<Tensor> tensors_in(const Datum& datum) {
  if (datum.is<Tensor>()) return {datum.tensor()};
  if (datum.is<Datum::Sequence>()) return datum.as<Datum::Sequence>();
  std::vector<Tensor> tensors;
  if (datum)
    for (const auto& [keys, values] :
         datum.is<Datum::Map>() ? Datum::Maps{datum.as<Datum::Map>()} : datum.as<Datum::Maps>())
      tensors.insert(tensors.end(), {keys, values});
  return tensors;
}

bool have_same_form(const Datum& a, const Datum& b) { return !difference_in_form(a, b, against_expected); }

std::vector<Gap> gaps_at(const Ints& positions, const Datum& got, const Datum& expected, const Tolerance& tolerance) {
  std::vector<Gap> gaps;
  for_each_part(positions, got, expected, [&](const Tensor& a, const Tensor& b, const Ints& inside) {
    const Ints extents = {std::ssize(inside)};
    gaps = concat(std::move(gaps), gaps_of(a.take(extents, inside), b.take(extents, inside), tolerance));
  });
  return gaps;
}

double precision_of(DType dtype) {
  using enum DType;
  static const std::map<DType, int> fraction_bits = {
      {float64, 52},     {complex128, 52},    {float32, 23},   {complex64, 23},     {float16, 10},   {bfloat16, 7},
      {float8e4m3fn, 3}, {float8e4m3fnuz, 3}, {float8e5m2, 2}, {float8e5m2fnuz, 2}, {float4e2m1, 1}, {float8e8m0, 0}};
  const auto found = fraction_bits.find(dtype);
  return found == fraction_bits.end() ? 0 : std::ldexp(1.0, -found->second);
}

double expect_matches(const Values& outputs, const std::vector<Comparison>& comparisons) {
  Diagnostics differences;
  double largest_error = 0;
  for (const auto& [output, result] : std::views::zip(outputs, comparisons)) {
    if (result.difference)
      differences.emplace_back(Severity::error, code::values_differ, *result.difference,
                               Origin{"output", output.name()},
                               result.is_inconclusive ? "on this input, rounding errors can change its shape" : "");
    largest_error = std::max(largest_error, result.largest_error);
  }
  throw_errors(differences);
  return largest_error;
}

}  // namespace nncv
