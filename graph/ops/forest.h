#pragma once

#include <array>

#include "graph/attribute.h"

namespace nncv::ops {

/// The decision trees that a TreeEnsembleRegressor's attributes describe.
struct Forest {
  enum class Test { at_most, less, at_least, greater, equal, unequal, leaf };
  /// ONNX's name for each test, in the same order.
  static constexpr std::array<std::string_view, 7> test_names = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                                                 "BRANCH_EQ",  "BRANCH_NEQ", "LEAF"};
  struct Vote {
    int64_t target;
    double weight;
  };
  struct Branch {
    Test test;
    int64_t feature;
    double threshold;
    bool nan_passes;
    /// Positions in `branches`.
    int64_t if_true = 0, if_false = 0;
    std::vector<Vote> votes = {};
  };

  /// Refuses lists that do not fit together.
  explicit Forest(const AttributeReader& attributes);

  std::vector<Branch> branches;
  Ints roots;
  int64_t targets;
  /// One for each target, or none.
  Reals base_values;
};

/// A list of numbers that a tree ensemble holds either as floats or, under a longer name, as a tensor.
Reals forest_numbers(const AttributeReader& attributes, const std::string& name);

}  // namespace nncv::ops
