#pragma once

#include "runner/cpu/compiler.h"

namespace nncv::cpu {

/// A weight in the few bits in which a model stores it.
struct StoredWeight {
  /// What a value is made of by dequantizing, widening and transposing, if that is all.
  static std::optional<StoredWeight> behind(const Compiler& compiler, const Value& value);

  /// A weight of integers whose zeros, if there are any, run along an axis.
  static std::optional<StoredWeight> of_integers(const Value& weight, const Value& zeros, int64_t axis);

  /// What is taken off each stored integer to make it a signed one of as many bits.
  [[nodiscard]] int64_t middle() const;

  /// Lays the numbers out in panels of words. A column has a word for each `32 / bits` of these offsets from its start.
  /// A negative offset gives a 0, as the columns do that fill up the last vector.
  View in_words(Compiler& compiler, const Ints& offsets, int64_t bits, const Layout& columns) const;
  /// The same numbers as a plain matrix, which columns of zeros fill up to a width.
  [[nodiscard]] Tensor as_matrix(const Ints& offsets, const Layout& columns, int64_t width) const;
  /// For the store, to tell apart what is made of such a matrix.
  static Ints recipe(Recipe kind, const Ints& offsets, const Layout& columns);

  Tensor numbers;
  /// Of the numbers, with the value's order of axes.
  Layout layout;
  std::optional<Tensor> scales = {}, zeros = {};
  /// Of both those tables. Each entry serves `block` indices along its axis.
  Layout table = {};
  int64_t block_axis = 0, block = 1;
};

/// Lays out a table of [rows, columns] in panels of floats, less some number.
View in_panels(Compiler& compiler, const Tensor& table, const Layout& layout, int64_t less);

}  // namespace nncv::cpu
