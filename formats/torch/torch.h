// PyTorch code, which is only written. A model in this format has its text as its remainder, and weights that are named
// by the keys of its `state_dict`.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv::torch {

inline constexpr std::string_view format = "py";
inline constexpr std::string_view banner =
    R"("""A model that nncv wrote. load() gives it the weights of the .safetensors file beside this one.)";

/// Writes the weights too.
void write(const Model& model, const Path& path);
bool recognizes(std::string_view bytes);
std::vector<Path> companions(const Path& source);

}  // namespace nncv::torch
