#pragma once

#include "graph/attribute.h"

namespace nncv::ops {

/// The one of these attributes that a node has, as a list of strings, int64 or float32, or as the tensor that it is.
/// Exporters also write the others, as empty lists.
Tensor listed_in(const AttributeReader& attributes, std::initializer_list<std::string_view> names);

}  // namespace nncv::ops
