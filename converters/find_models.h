#pragma once

#include "formats/io/files.h"

namespace nncv {

/// The models in a directory and below it, sorted, without their weights and other files. Hidden directories and links
/// to directories are passed over. A path that is no directory, or that is one model as a whole, gives just itself.
std::vector<Path> find_models(const Path& path);

/// The models that these files are a part of, as main files or as weights. A directory among them stays as it is.
std::vector<Path> models_made_of(const std::vector<Path>& files);

}  // namespace nncv
