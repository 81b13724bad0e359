#pragma once

#include "formats/io/staging.h"
#include "graph/attribute.h"

namespace nncv {

/// Runs a program, with no shell, and sends what it prints to a file. If it fails, returns what went wrong.
std::optional<std::string> failure_of(Texts command, const Path& log);

/// A copy of a file that a program has written.
std::string text_of(const Path& path);

}  // namespace nncv
