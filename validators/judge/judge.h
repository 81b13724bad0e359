// Has the real framework run a file that nncv has written, for users who have it installed.
#pragma once

#include "formats/io/staging.h"
#include "validators/verify/checker.h"

namespace nncv {

struct Judge {
  /// A Python, and the package in it that runs the file.
  std::string python;
  std::string_view framework;
  /// If not, a Python without the framework is no fault of the user's.
  bool is_asked_for = true;

  /// Holds the framework's outputs against the source's. `inputs` are the file's own.
  [[nodiscard]] Verdict verdict_on(const Path& file, const Values& inputs, Subject& source, const Values& outputs,
                                   std::vector<Probe> probes, Tolerance tolerance) const;
};

}  // namespace nncv
