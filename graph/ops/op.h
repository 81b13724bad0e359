// The core ops. They have ONNX's names and their newest meaning, in a normal form: every attribute that has a default
// is present, axes in attributes are not negative, and pads are explicit unless they depend on a free size.
#pragma once

#include "graph/ops/kinks.h"
#include "graph/ops/mixing.h"
#include "graph/ops/properties.h"
#include "graph/ops/signature.h"

namespace nncv {

class Inference;

struct Op {
  std::string_view name;
  Signature signature;
  /// Checks a node and sets its outputs' shapes.
  void (*rule)(Inference&);
  /// All that it takes: each with its default, or unset if it has none.
  Attributes attributes = {};
  Trait traits = Trait::none;
  /// See `mixed_axes`.
  Ints (*mixes)(const Node&) = mixes::all_axes;
  /// Gets a node whose operands and first result have shapes.
  Dim (*multiply_adds)(const Node&) = nullptr;
  Kinks (*kinks)(const Node&) = nullptr;

  [[nodiscard]] Op bending(this Op row, Kinks (*where)(const Node&)) {
    row.kinks = where;
    return row;
  }
  [[nodiscard]] bool has(Trait trait) const { return (traits | trait) == traits; }
  [[nodiscard]] bool has_effect() const { return has(Trait::draws) || has(Trait::communicates); }
};

using Ops = std::vector<Op>;

/// Null for a name that is no core op.
const Op* find_op(std::string_view name);
/// Those that have a trait, or all.
std::vector<std::string_view> core_op_names(Trait trait = Trait::none);

/// For rows that are alike: adds these traits to each, and says what it mixes.
Ops declaring(Trait traits, Ints (*mixes)(const Node&), Ops ops);

}  // namespace nncv
