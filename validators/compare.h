// Compares values with a tolerance that is known beforehand. earned.h has the one that a model's noise sets.
#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// A value matches within `atol + rtol * abs(expected)`.
struct Tolerance {
  /// With no `atol`, `compare` allows none, and `compare_earned` each element its own.
  std::optional<double> rtol = {}, atol = {};
  /// For floats, if `rtol` is not given. Narrow ones get at least two units in their last place, and integers none.
  double usual_rtol = 1e-4;
  /// If `atol` is not given.
  double least_atol = 0;
};

/// Values that another program has saved may have lost digits on the way.
inline constexpr Tolerance for_saved_values{.usual_rtol = 1e-3};

struct Comparison {
  /// How they differ; nothing if they match. NaN matches only NaN, and shapes match exactly.
  std::optional<std::string> difference = {};
  double largest_error = 0;
  /// The positions of the elements that differ, counted through all tensors of a sequence.
  Ints misses = {};
  /// Whether rounding errors could have made the difference, or could hide a real one.
  bool is_inconclusive = false;
};

/// Sets what was got beside what is expected, in the text of a difference.
using Contrast = std::string_view;
inline constexpr Contrast against_expected = "{} where {} is expected";

Comparison compare(const Datum& got, const Datum& expected, const Tolerance& tolerance,
                   Contrast contrast = against_expected);

/// Puts other misses in the place of a comparison's own.
void set_misses(Comparison& comparison, Ints misses, const Datum& got, const Datum& expected, Contrast contrast);

/// The tensor, or those of a sequence or a map.
std::vector<Tensor> tensors_in(const Datum& datum);
/// Whether two data are of one kind and have the same shapes.
bool have_same_form(const Datum& a, const Datum& b);

/// How far apart two elements are, and how far they may be without any noise.
struct Gap {
  double error, allowed;
};
/// At some positions, in rising order, of two data of the same form. Unequal texts are infinitely far apart.
std::vector<Gap> gaps_at(const Ints& positions, const Datum& got, const Datum& expected, const Tolerance& tolerance);

/// The distance from 1 to the next float of a type; 0 for types that hold no floats.
double precision_of(DType dtype);

/// Throws an error for each output that differs, and otherwise returns the largest error.
double expect_matches(const Values& outputs, const std::vector<Comparison>& comparisons);

}  // namespace nncv
