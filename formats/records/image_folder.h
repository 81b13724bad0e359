#pragma once

#include "formats/records/record.h"

namespace nncv {

std::unique_ptr<RecordReader> read_image_folder(const Path& folder);

}  // namespace nncv
