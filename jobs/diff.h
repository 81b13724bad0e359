#pragma once

#include "jobs/load.h"
#include "runner/session.h"
#include "validators/diff/diff.h"

namespace nncv::jobs {

struct DiffRequest {
  struct Side {
    Path model;
    /// Its own weights, in place of those that `loading` names for both.
    Path params = {};
  };
  Side a, b;
  LoadOptions loading = {};
  /// The job supplies the runner.
  DiffOptions comparing = {};
  RunOptions device = {};
};

/// One of the two models could not be read.
struct LoadError : Error {
  LoadError(Diagnostics all, Path path) : Error(std::move(all)), model(std::move(path)) {}
  Path model;
};

Diff diff(const Context& context, DiffRequest request);

}  // namespace nncv::jobs
