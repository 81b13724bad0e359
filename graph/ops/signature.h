#pragma once

#include "graph/model.h"

namespace nncv {

/// The types that an op takes and gives, written as in "float float float? -> float".
///
/// A word is an element type (`int64`, `bool`) or a class: `any` tensor, `number`, `float`, `integer`, `sequence`, or a
/// `value` of any kind. Operands with the same class word share one element type; a digit tells two apart, as in
/// "number number2 -> number". An `index` is int32 or int64, and shares with no other. An output written `_` gets its
/// type from the shape rule. A trailing `?` makes an operand optional, `+` repeats it, and `*` does both.
class Signature {
 public:
  Signature(const char* text);

  /// Checks a node's operands, and gives the type of each output but for its shape.
  [[nodiscard]] std::vector<Type> check(const Node& node) const;
  /// Whether this input has the type of the first output by necessity.
  [[nodiscard]] bool shares_output_type(int64_t input) const;
  /// The same for two inputs.
  [[nodiscard]] bool share_type(int64_t input, int64_t other) const;

 private:
  struct Operand {
    std::string word;
    bool optional, repeats;
  };
  using Operands = std::vector<Operand>;
  static void check_count(const Operands& operands, const Values& values, std::string_view side);

  Operands inputs_, outputs_;
};

}  // namespace nncv
