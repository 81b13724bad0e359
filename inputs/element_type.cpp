#include "inputs/element_type.h"

#include <cmath>

namespace nncv {
namespace {

// A type with no infinity saturates, so the values themselves are held against its largest.
void expect_no_overflow(const Tensor& given, const Value& input) {
  const double most = highest_of(input.dtype());
  if (highest_of(given.dtype()) <= most) return;
  for (const double value : given.reals())
    if (std::isfinite(value) && std::abs(value) > most)
      fail(code::bad_input, "the input \"{}\" is {}, which cannot hold {}", input.name(), input.dtype(), value);
}

// Doubles tell a sign that has wrapped, and the way back tells a large integer that was rounded.
bool have_same_values(const Tensor& converted, const Tensor& given) {
  return converted.reals() == given.reals() && converted.cast(given.dtype()).integers() == given.integers();
}

}  // namespace

Tensor with_dtype(const Tensor& given, const Value& input) {
  if (given.dtype() == input.dtype() || input.dtype() == DType::undefined) return given;
  if (given.dtype() != DType::string && input.dtype() != DType::string) {
    const Tensor converted = given.cast(input.dtype());
    const bool rounds = is_float(given.dtype()) && is_float(input.dtype());
    if (rounds) expect_no_overflow(given, input);
    if (rounds || have_same_values(converted, given)) return converted;
  }
  fail(code::bad_input, "the input \"{}\" is {}, which cannot hold the {} values given", input.name(), input.dtype(),
       given.dtype());
}

}  // namespace nncv
