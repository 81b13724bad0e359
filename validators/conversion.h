#pragma once

#include "converters/convert.h"
#include "runner/session.h"
#include "validators/compare.h"
#include "validators/runnable.h"

namespace nncv {

struct VerifyOptions {
  bool skip = false;
  InputOptions inputs = {.random = true};
  Tolerance tolerance = {};
  RunOptions device = {};
};

struct Conversion {
  /// Warnings, and notes on what the written model needs of its free sizes.
  Diagnostics diagnostics;
  /// Between the source's outputs and those of the file as it was read back; nothing if they were not compared.
  std::optional<double> largest_error;
};

/// Converts a model, reads the result back and compares values. The output appears only if all of that succeeds.
Conversion convert_and_verify(Model source, const Path& output, const ConvertOptions& options,
                              const VerifyOptions& verify);

}  // namespace nncv
