#include "validators/compare.h"

#include <cmath>
#include <complex>

#include "formats/text/listing.h"
#include "graph/walk.h"

namespace nncv {
namespace {

using Complex = std::complex<double>;

bool is_exact(DType dtype) { return !is_float(dtype) && kind_of(dtype) != Kind::complex; }
bool is_nan(Complex value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

// As rtol and atol.
std::pair<double, double> bounds_for(const Tolerance& tolerance, DType dtype, const std::vector<Complex>& expected) {
  if (is_exact(dtype)) return {tolerance.rtol.value_or(0), tolerance.atol.value_or(0)};
  double largest = 0;
  for (const Complex value : expected)
    if (std::isfinite(std::abs(value))) largest = std::max(largest, std::abs(value));
  const bool is_coarse = bits_of(dtype) <= 16 || tolerance.is_quantized;
  return {tolerance.rtol.value_or(is_coarse ? 5e-2 : 1e-3),
          tolerance.atol.value_or((is_coarse ? 2e-2 : 1e-4) * largest)};
}

std::string contrasted(std::string_view contrast, const auto& got, const auto& expected) {
  return "it is " + fmt::format(fmt::runtime(contrast), got, expected);
}

std::string describe(const Tensor& got, const Tensor& expected, const Ints& misses, std::string_view contrast) {
  std::string values =
      contrasted(contrast, preview(got.take({}, {misses[0]}), 1), preview(expected.take({}, {misses[0]}), 1));
  if (got.rank() == 0) return values;
  const Ints strides = strides_of(got.extents());
  const Ints index =
      mapped(iota(0, got.rank()), [&](int64_t axis) { return misses[0] / strides[axis] % got.extents()[axis]; });
  return fmt::format("{} of {} values differ; at {} {}", misses.size(), got.count(), index, values);
}

template <class T>
Ints unequal_positions(const Tensor& a, const Tensor& b) {
  const std::vector<T> left = a.values<T>(), right = b.values<T>();
  Ints positions = iota(0, a.count());
  std::erase_if(positions, [&](int64_t k) { return left[k] == right[k]; });
  return positions;
}

Comparison compare_tensors(const Tensor& got, const Tensor& expected, const Tolerance& tolerance,
                           std::string_view contrast) {
  if (got.extents() != expected.extents() || (got.dtype() == DType::string) != (expected.dtype() == DType::string))
    return {contrasted(contrast, type_of(got), type_of(expected))};

  Comparison result;
  Ints misses;
  if (got.dtype() == DType::string) {
    misses = unequal_positions<std::string>(got, expected);
  } else if (is_exact(got.dtype()) && is_exact(expected.dtype()) && !tolerance.atol && !tolerance.rtol) {
    misses = unequal_positions<int64_t>(got, expected);
  } else {
    const std::vector<Complex> have = got.values<Complex>(), want = expected.values<Complex>();
    const auto [rtol, atol] = bounds_for(tolerance, got.dtype(), want);
    for (int64_t k = 0; k < got.count(); ++k) {
      if (have[k] == want[k] || (is_nan(have[k]) && is_nan(want[k]))) continue;
      const double error = std::abs(have[k] - want[k]);
      if (!std::isfinite(error) || error > atol + (rtol * std::abs(want[k]))) misses.push_back(k);
      result.largest_error = std::max(result.largest_error, error);
    }
  }
  if (!misses.empty()) result.difference = describe(got, expected, misses, contrast);
  return result;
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

}  // namespace

Comparison compare(const Datum& got, const Datum& expected, const Tolerance& tolerance, std::string_view contrast) {
  const std::vector<Tensor> have = tensors_in(got), want = tensors_in(expected);
  if (got.description() != expected.description())
    return {contrasted(contrast, got.description(), expected.description())};
  if (have.size() != want.size())
    return {
        contrasted(contrast, fmt::format("a list of {} tensors", have.size()), fmt::format("one of {}", want.size()))};
  Comparison worst;
  for (size_t k = 0; k < have.size() && !worst.difference; ++k) {
    const Comparison one = compare_tensors(have[k], want[k], tolerance, contrast);
    worst = {one.difference, std::max(worst.largest_error, one.largest_error)};
  }
  return worst;
}

double expect_same(const Values& outputs, const Data& got, const Data& expected, const Tolerance& tolerance) {
  if (got.size() != expected.size())
    fail(code::values_differ, "there are {} outputs where {} are expected", got.size(), expected.size());
  Diagnostics differences;
  double largest_error = 0;
  for (size_t k = 0; k < got.size(); ++k) {
    const Comparison result = compare(got[k], expected[k], tolerance);
    if (result.difference)
      differences.emplace_back(Severity::error, code::values_differ, *result.difference,
                               Origin{"output", outputs[k].name()});
    largest_error = std::max(largest_error, result.largest_error);
  }
  throw_errors(differences);
  return largest_error;
}

}  // namespace nncv
