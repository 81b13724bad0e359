// Where QuantizeLinear and DequantizeLinear must stand for ONNX Runtime and OpenVINO to stay in bytes.
#pragma once

#include "graph/walk.h"

namespace nncv::quantizing {

/// The results that are rounded to bytes for all their readers, given the layers that multiply bytes. Those are the
/// results of convolutions, and of the sums, pools and reshapes between them and the next such layer.
ValueSet results_in_bytes(const Graph& graph, const HashSet<const Node*>& integer_layers);

/// The value whose range another must share, because the nodes between only pick its elements.
Value source_of_range(Value value, const Uses& uses);

}  // namespace nncv::quantizing
