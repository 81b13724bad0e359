// What Linux tells of memory.
#pragma once

#include "formats/files.h"

namespace nncv::cli {

/// The bytes that this process holds, apart from mapped files. A signal handler may call this.
int64_t memory_in_use();

/// The bytes that the machine, and each control group around this process, can still give. `root` holds proc/ and sys/.
int64_t memory_available(const Path& root = "/");

}  // namespace nncv::cli
