#pragma once

#include "jobs/load.h"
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
  DiffOptions comparing = {};
  /// Where to save inputs on which the values differ.
  Path witness = {};
  /// Where to write a page of A that is coloured by each layer's error.
  Path page = {};
};

/// One of the two models could not be read.
struct LoadError : Error {
  LoadError(Diagnostics all, Path path) : Error(std::move(all)), model(std::move(path)) {}
  Path model;
};

/// B may be a dump of tensors, in a .npz or .safetensors file.
Diff diff(const Context& context, DiffRequest request);

}  // namespace nncv::jobs
