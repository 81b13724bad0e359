#pragma once

#include "formats/model_files.h"

namespace nncv::paddle {

inline constexpr std::string_view dialect = "paddle";

/// The program's file, if the path is a model's directory or prefix.
std::optional<Path> find_program(const Path& path);

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);

}  // namespace nncv::paddle
