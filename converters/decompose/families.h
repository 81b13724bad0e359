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
Decompositions layers();
Decompositions layout();
Decompositions pooling();
Decompositions products();
Decompositions quantization();
Decompositions sampling();

inline constexpr std::array families{
    elementwise, layers, layout, pooling, products, quantization, sampling,
};

/// 0, 1, 2 and so on, for each index of an axis.
Value indices_along(Lowering& op, const Value& x, int64_t axis);

/// A decomposition that always applies, from a function that gives the one output.
template <Value (*result)(Lowering&)>
bool always(Lowering& op) {
  op.set_output(0, result(op));
  return true;
}

}  // namespace nncv::decompose
