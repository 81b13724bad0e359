// How `run` shows its progress and its results.
#pragma once

#include "cli/command.h"
#include "jobs/run.h"

namespace nncv::cli {

/// Prints results as they come. If they go elsewhere and the error stream is a terminal, that shows a progress bar,
/// until the listener is destroyed.
RunListener console_listener(const Console& console);

void print_report(const Console& console, const Path& subject, const RunReport& report);

}  // namespace nncv::cli
