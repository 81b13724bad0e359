#pragma once

#include "runner/reference/call.h"

namespace nncv::reference {

/// The kernels that compute nothing, but hand their operands to an `rpc::Exchange`.
Kernels exchange();

}  // namespace nncv::reference
