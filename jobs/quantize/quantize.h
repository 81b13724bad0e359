#pragma once

#include "converters/format.h"
#include "jobs/quantize/report.h"
#include "jobs/quantize/samples.h"
#include "passes/quantize/quantizer.h"
#include "passes/simplify/simplify.h"

namespace nncv {

struct Quantized {
  Graph graph;
  QuantizeReport report;
};

/// Refuses options that do not suit each other, the format or the opset.
void expect_target_to_hold(const QuantizeOptions& options, const Format& format, int opset);

/// Simplifies a core graph, and quantizes as many of its layers as keep the SNR that is asked for.
Quantized quantize(const Graph& core, const SampleSet& samples, const QuantizeOptions& options, const HasOp& has_op,
                   quantizing::Activations activations);

}  // namespace nncv
