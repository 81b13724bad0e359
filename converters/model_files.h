#pragma once

#include "formats/options.h"

namespace nncv {

/// The main file of the model at a file, a directory or a Paddle prefix. There are several where they may be one model
/// in several forms, as `P.pdmodel` and `P.json` may.
std::vector<Path> main_files(const Path& path);

/// Reads the first of those. The format is found from the content.
Model read_model(const Path& path, const ReadOptions& options = {});

/// The other files that make up the model in a main file, as far as they can be found. None if that is no model.
std::vector<Path> companions_of(const Path& file);

/// Writes a model that is in its format's own dialect. Some formats put more files beside the main one.
void write_model(const Model& model, const Path& path, const WriteOptions& options = {});

}  // namespace nncv
