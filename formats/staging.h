#pragma once

namespace nncv {

/// Removes the hidden folder of every `Staging`, for a process that is about to end without unwinding. A commit under
/// way is finished first, and no other can start. A signal handler may call this.
void abandon_staged_files();

}  // namespace nncv
