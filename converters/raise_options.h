#pragma once

#include "graph/model.h"

namespace nncv {

struct RaiseOptions {
  /// 0 for the default.
  int opset = 0;
  /// Whether the user has chosen the batch, so that a format may not put its usual one in its place.
  bool keeps_batch = false;
};

}  // namespace nncv
