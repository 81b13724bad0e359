#pragma once

#include "graph/build/emitter.h"

namespace nncv {

/// What a Reshape with `allowzero` gives, in ops that lack it. Absent if the ranks are not known.
Value reshaped_without_allowzero(Emitter& op, const Value& x, const Value& sizes);

}  // namespace nncv
