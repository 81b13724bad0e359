// The core ops. They have ONNX's names and their newest meaning, in a normal form: every attribute that has a default
// is present, axes in attributes are not negative, and pads are explicit unless they depend on a free size.
#pragma once

#include "graph/signature.h"

namespace nncv {

class Inference;

enum class Trait {
  none,
  /// Only copies elements from the inputs that share the output's type, so it can move symbolic elements too.
  moves_data,
  /// Is never dropped, folded, or moved past another such op.
  has_effect,
};

struct Op {
  std::string_view name;
  Signature signature;
  /// Checks a node and sets its outputs' shapes.
  void (*rule)(Inference&);
  /// All that it takes: each with its default, or unset if it has none.
  Attributes attributes = {};
  Trait trait = Trait::none;
};

using Ops = std::vector<Op>;

/// Null for a name that is no core op.
const Op* find_op(std::string_view name);
std::vector<std::string_view> core_op_names();

/// Whether a core node, or one in its subgraphs, has an effect.
bool has_effect(const Node& node);

}  // namespace nncv
