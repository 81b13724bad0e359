#pragma once

#include "graph/model.h"

namespace nncv::onnx {

/// Makes up for what an op means otherwise at an opset, where its schema does not show that; or says why that cannot be
/// done. The node has lost the attributes that have their default.
std::optional<std::string> adjust(Node& node, int64_t opset);

}  // namespace nncv::onnx
