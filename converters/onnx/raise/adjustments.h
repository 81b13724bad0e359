#pragma once

#include "graph/model.h"

namespace nncv::onnx {

/// Makes up for what an op means otherwise at an opset, where its schema does not show that, or declines the node.
/// It has lost the attributes that have their default.
void adjust(Node& node, int64_t opset);

/// Whether a node is an Attention whose mask is one row for all queries.
bool lacks_query_axis(const Node& node);

}  // namespace nncv::onnx
