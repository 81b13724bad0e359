// The slots of the ops that are written, and what PIR makes of them.
#pragma once

#include "graph/attribute.h"

namespace nncv::paddle {

/// One of an op's operands or results.
struct Place {
  /// Empty where ProgramDesc has only an attribute.
  std::string slot;
  /// For an operand, the attribute that it stands for. For a result, the input slot whose variable it names again.
  std::string other;
  bool is_list;
};

struct Layout {
  /// In PIR's order.
  std::vector<Place> inputs, outputs;
  /// The attributes that PIR does without ("-name") or wants in 64 bits ("^name"). "+place" adds a place. What it calls
  /// otherwise is in lower/from_pir.cpp.
  Texts changes;
};

Layout layout_of(const std::string& op);

}  // namespace nncv::paddle
