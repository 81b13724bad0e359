#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv {

/// A value matches within `atol + rtol * abs(expected)`. What is not given here depends on the type: 1e-4 and 1e-3 for
/// float32, with atol scaled by the tensor's largest magnitude; more for narrower floats; nothing for integers.
struct Tolerance {
  std::optional<double> rtol = {}, atol = {};
  /// Whether the model rounds to integers on the way, so that a last bit can move a result by a whole step.
  bool is_quantized = false;
};

struct Comparison {
  /// How they differ; nothing if they match. NaN matches only NaN, and shapes match exactly.
  std::optional<std::string> difference = {};
  double largest_error = 0;
};

/// `contrast` sets what was got beside what is expected, in the text of the difference.
Comparison compare(const Datum& got, const Datum& expected, const Tolerance& tolerance,
                   std::string_view contrast = "{} where {} is expected");

/// Compares outputs in order, and returns the largest error. Throws an error for each that differs.
double expect_same(const Values& outputs, const Data& got, const Data& expected, const Tolerance& tolerance);

}  // namespace nncv
