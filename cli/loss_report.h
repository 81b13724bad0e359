#pragma once

#include "jobs/quantize/report.h"

namespace nncv::cli {

/// What follows "wrote FILE: " for a quantized model, in several lines.
std::string describe_loss(quantizing::Kind kind, const QuantizeReport& report);

}  // namespace nncv::cli
