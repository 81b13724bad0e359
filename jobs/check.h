#pragma once

#include "jobs/load.h"
#include "validators/checks/check.h"

namespace nncv {

struct Report {
  Path path;
  Diagnostics diagnostics = {};
  /// What its run rests on, if it has passed one.
  std::string basis = {};
};
using Reports = std::vector<Report>;

namespace jobs {

struct CheckRequest {
  /// Models, or directories to search.
  std::vector<Path> paths = {};
  /// Whether the paths are any files, which stand for the models that they are a part of.
  bool are_changed_files = false;
  LoadOptions loading = {};
  CheckOptions checking = {};
  /// How many models to check at once; 0 for one on each core.
  int at_once = 0;
};

/// `on_report` hears of each model in turn, on the caller's thread, as soon as it is done.
Reports check(const Context& context, CheckRequest request, const std::function<void(const Report&)>& on_report);

}  // namespace jobs
}  // namespace nncv
