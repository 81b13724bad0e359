#pragma once

#include "converters/dialect.h"

namespace nncv::onnx {

Rule find_rule(const Model& model, const Node& node);
Texts lowered_ops();

/// ONNX Runtime's ops, and those of classic machine learning. Core spells both out, and the user chose them.
bool is_kept(const Node& node);

}  // namespace nncv::onnx
