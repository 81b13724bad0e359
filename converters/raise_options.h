#pragma once

#include "graph/model.h"

namespace nncv {

struct RaiseOptions {
  /// 0 for the default.
  int opset = 0;
  /// Whether the user has chosen the batch, so that a format may not put its usual one in its place.
  bool keeps_batch = false;
  /// If it is not 0, the default opset is no older than this, nor than the usual one.
  int least_opset = 0;
};

}  // namespace nncv
