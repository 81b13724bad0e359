#pragma once

#include "runner/cpu/compiler.h"

namespace nncv::cpu {

/// Copies a tensor into the middle of a larger one, whose border holds a scalar. The pads, none of them negative, are
/// all beginnings and then all ends.
View add_padded(Compiler& compiler, const View& x, const Ints& pads, const View& filler, const Ints& order);

/// The same with a border of the tensor's own elements, as one of Pad's other modes picks them. Unless that is "edge",
/// the border must be narrower than the tensor.
View add_extended(Compiler& compiler, const View& x, const Ints& pads, const std::string& mode);

}  // namespace nncv::cpu
