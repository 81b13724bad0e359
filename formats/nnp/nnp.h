#pragma once

#include "formats/model_files.h"

namespace nncv::nnp {

inline constexpr std::string_view dialect = "nnp";

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);

}  // namespace nncv::nnp
