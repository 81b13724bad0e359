// What Linux tells of memory and cores. `root` holds proc/ and sys/.
#pragma once

#include <filesystem>

namespace nncv {

/// The bytes that this process holds, apart from mapped files. A signal handler may call this.
int64_t memory_in_use();

/// The most that it has held, with those. Unlike `getrusage`, this leaves out the process that started it.
int64_t peak_memory();

/// The bytes that the machine, and each control group around this process, can still give.
int64_t memory_available(const std::filesystem::path& root = "/");

/// How many threads can be busy at once: the cores that this process may run on, or the fewest that the quota of a
/// control group around it pays for.
int usable_cores(const std::filesystem::path& root = "/");

}  // namespace nncv
