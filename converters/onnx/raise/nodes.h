#pragma once

#include "graph/model.h"

namespace nncv::onnx {

/// A core node as the one ONNX node that means the same at an opset, unless it is declined. Subgraphs are left as they
/// are.
Node raise_node(Node node, int64_t opset);

/// The version of `ai.onnx.ml` that goes with an opset.
int64_t ml_opset_for(int64_t opset);

}  // namespace nncv::onnx
