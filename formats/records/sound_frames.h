#pragma once

#include "formats/records/record.h"

namespace nncv {

/// A record for every `hop` samples, with `frame` of them. Silence fills up the last.
std::unique_ptr<RecordReader> read_sound_frames(const Path& path, int64_t frame, int64_t hop);

}  // namespace nncv
