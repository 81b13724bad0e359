#pragma once

#include "converters/raise_options.h"

namespace nncv::onnx {

/// A core graph as an ONNX model. With no opset asked for, it takes an ONNX source's own, or else the lowest from 17
/// that holds the graph.
Model raise(const Graph& core, const Model& source, const RaiseOptions& options);

/// Whether the opset that `raise` tries first has an op.
bool writes_whole(std::string_view op, const Model& source, const RaiseOptions& options);

}  // namespace nncv::onnx
