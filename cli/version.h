#pragma once

#include <string>

namespace nncv::cli {

/// As in "0.1.0".
std::string version();
/// What --version prints: the version, the libraries that nncv was built with, and the plug-ins beside it.
std::string version_report();

}  // namespace nncv::cli
