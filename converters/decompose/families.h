#pragma once

#include "graph/lowering.h"

namespace nncv::decompose {

/// Says the same in simpler ops, or in the same op with simpler attributes. It declines, before it adds any node, by
/// returning false. No chain of decompositions may lead back to where it began.
struct Decomposition {
  std::string_view op;
  bool (*apply)(Lowering&);
};
/// An op may have several, which are tried in order.
using Decompositions = std::vector<Decomposition>;

Decompositions elementwise();
Decompositions layout();
Decompositions layers();
Decompositions pooling();

inline constexpr std::array families{
    elementwise,
    layout,
    layers,
    pooling,
};

/// A decomposition that always applies, from a function that gives the one output.
template <Value (*result)(Lowering&)>
bool always(Lowering& op) {
  op.set_output(0, result(op));
  return true;
}

}  // namespace nncv::decompose
