#pragma once

#include "converters/dialect.h"

namespace nncv::tflite {

Rule find_rule(const Model& model, const Node& node);
Texts lowered_ops();

}  // namespace nncv::tflite
