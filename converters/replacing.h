// Which files a model that is written may replace.
#pragma once

#include "formats/io/staging.h"
#include "graph/model.h"

namespace nncv {

/// Refuses a staged model that would replace one of the files that it was made from, unless it is converted onto
/// itself. A file beside `output` may be replaced only if it belongs to the model there, and to no other.
void protect_other_files(const Staging& staging, const Path& output, const Model& source);

}  // namespace nncv
