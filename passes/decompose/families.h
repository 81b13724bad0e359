#pragma once

#include "graph/build/lowering.h"

namespace nncv::decompose {

/// Says the same in simpler ops, or in the same op with simpler attributes. It declines, before it adds any node, by
/// returning false. No chain of decompositions may lead back to where it began.
struct Decomposition {
  std::string_view op;
  bool (*apply)(Lowering&);
};
/// An op may have several, which are tried in order.
using Decompositions = std::vector<Decomposition>;

Decompositions attention();
Decompositions elementwise();
Decompositions layers();
Decompositions layout();
Decompositions normalization();
Decompositions pooling();
Decompositions products();
Decompositions quantization();
Decompositions reduction();
Decompositions resizing();
Decompositions sampling();
Decompositions scattering();

inline constexpr std::array families{
    attention, elementwise,  layers,    layout,   normalization, pooling,
    products,  quantization, reduction, resizing, sampling,      scattering,
};

/// Statistics are taken in float32 at least, as the coarse ops take them.
inline Value widened(Emitter& op, const Value& x) {
  return is_float(x.dtype()) && bits_of(x.dtype()) < 32 ? op.cast(x, DType::float32) : x;
}

/// A decomposition that always applies, from a function that gives the one output.
template <Value (*result)(Lowering&)>
bool always(Lowering& op) {
  op.set_output(0, result(op));
  return true;
}

}  // namespace nncv::decompose
