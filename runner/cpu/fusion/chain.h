#pragma once

#include "runner/cpu/compiler.h"
#include "runner/cpu/fusion/formula.h"

namespace nncv::cpu {

/// Element-wise nodes with results of one shape, as one formula. Only the last one's result is needed elsewhere.
struct Chain {
  /// Says whether an operand, broadcast to the result, can be read.
  using CanRead = std::function<bool(const View&)>;

  /// Absorbs a node that `is_elementwise`, and all after it that can join it.
  static Chain from(Compiler& compiler, const Node& first);
  /// Absorbs the nodes, if any, that follow a value which is yet to be computed. That value is the formula's operand 0,
  /// and the views are the further ones.
  static Chain after(Compiler& compiler, const Value& source, const CanRead& can_read);

  Value result;
  Instructions instructions = {};
  Views operands = {};
};

/// Whether a formula can say what a node does.
bool is_elementwise(const Node& node);
/// Says it. An input that is absent has no term.
Term term_of(const Node& node, const std::vector<std::optional<Term>>& inputs);

/// Adds a step that sets `y` to a formula of views of its extents.
void add_formula(Compiler& compiler, Instructions instructions, const Views& operands, const View& y);

}  // namespace nncv::cpu
