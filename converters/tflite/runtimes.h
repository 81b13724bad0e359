#pragma once

#include "graph/model.h"

namespace nncv::tflite {

/// An error for each node that keeps a TFLite model off "micro", TFLite Micro, or "gpu", LiteRT's GPU delegate.
Diagnostics blockers_on(std::string_view runtime, const Model& model);

}  // namespace nncv::tflite
