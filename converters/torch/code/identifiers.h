#pragma once

#include "graph/attribute.h"

namespace nncv::torch {

/// Plain snake_case that means nothing to Python, to PyTorch's modules or to the rest of the file. Empty if the words
/// have no letters of ASCII.
std::string identifier(const Texts& words);
/// CamelCase, without digits.
std::string class_name(const Texts& words);

}  // namespace nncv::torch
