#pragma once

#include "formats/model_files.h"

namespace nncv {

/// Reads a model. Where the path leads to several main files, they must be one model.
Model load_model(const Path& path, const ReadOptions& options);

}  // namespace nncv
