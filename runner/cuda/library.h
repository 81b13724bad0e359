// Calls into cuDNN and cuBLAS.
#pragma once

#include "runner/cuda/chains.h"

namespace nncv::cuda {

struct LibraryCall {
  /// A pool has no weight.
  View x, weight, y;
  /// The library's routine with this epilogue, if it has one.
  std::function<std::optional<Routine>(const Epilogue&)> prepare;
  /// The axis of `y` along which a bias runs, or nothing if no epilogue can be asked for.
  std::optional<int64_t> bias_axis = {};
};

/// Adds a call, and the links that follow it. They become the call's epilogue if the library takes them all and is no
/// slower for it, and else a chain over `result`, which is `y` or a part of it. False if the library has no routine.
bool call_library(Compiler& compiler, const LibraryCall& call, const Links& links, const View& result);

/// `y = a * b` for matrices whose leading axes broadcast. The rows of `y` lie together, as do its leading axes.
bool multiply(Compiler& compiler, const View& a, const View& b, const View& y);

}  // namespace nncv::cuda
