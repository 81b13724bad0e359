#pragma once

#include "formats/files.h"

namespace nncv {

/// The models in a directory and below it, sorted, without their weights and other files. Hidden directories and links
/// to directories are passed over. A path that is no directory, or that is one model as a whole, gives just itself.
std::vector<Path> find_models(const Path& path);

}  // namespace nncv
