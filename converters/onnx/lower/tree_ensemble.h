#pragma once

#include "graph/attribute.h"

namespace nncv::onnx {

/// The trees of a TreeEnsemble as the attributes of a TreeEnsembleRegressor. Core has that older op, because its leaves
/// can vote for several targets.
Attributes as_regressor(const AttributeReader& ensemble);

/// The name that an attribute's number stands for.
std::string numbered(const AttributeReader& attributes, std::string_view name, int64_t absent, const Texts& names);

}  // namespace nncv::onnx
