// The ways in which the process ends with no exception to catch. None leaves half-written files behind.
#pragma once

#include <cstdint>
#include <optional>

namespace nncv::cli {

/// Takes care of signals, and of memory that runs out where nothing can be thrown.
void prepare_endings();

/// Ends the process with an error once it holds more than this many bytes; by default, what the machine can give.
/// Returns that limit. In another program's process, which has not called the above, it does no more than that.
///
/// Linux promises more memory than it has and kills whoever uses it, so allocations do not fail in time. A limit on
/// them would also count what is only reserved, such as the stack of each thread. So what is in use is measured.
int64_t watch_memory(std::optional<double> wanted);

}  // namespace nncv::cli
