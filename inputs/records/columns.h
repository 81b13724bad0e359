// Which of a record's fields feed which input.
#pragma once

#include "graph/model.h"

namespace nncv {

/// What records are read for.
struct Destination {
  const Model& model;
  /// The model's inputs, or its outputs.
  const Values& values;
  /// The positions of those that the records give.
  Ints fed;
};

/// A value's name, and then those that the model accepts for it.
Texts names_of(const Model& model, const Value& value);

/// Whether a column's name is a tensor's, or that of one of its elements, as `x__3:label` is. Case does not matter.
bool belongs_to(const std::string& column, const std::string& tensor);

/// The columns that a list such as "age,3-5,x" names.
Ints listed_columns(const Texts& names, const std::string& list);

/// For each fed value, its columns in the order of its elements. They are found by name, or else taken in order from
/// all but the `kept` ones. `list` is as `TableOptions::columns`.
std::vector<Ints> feeding_columns(const Destination& destination, const Texts& names, const std::string& list,
                                  const Ints& kept);

}  // namespace nncv
