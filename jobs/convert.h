#pragma once

#include "jobs/load.h"
#include "jobs/quantize/report.h"
#include "validators/compare.h"

namespace nncv {

struct ConvertOptions {
  /// That of the format to write, as in ".nntxt". If there is none, the output's own decides.
  std::string extension = {};
  /// A size, `any_batch`, or nothing to leave the batch alone.
  std::optional<int64_t> batch = {};
  static constexpr int64_t any_batch = 0;
  /// 0 for the default.
  int opset = 0;
  bool simplify = false;
  /// Whether the inputs that have a default value become plain weights.
  bool freezes_defaults = false;
  /// By default fresh, with a warning.
  std::optional<State> state = {};
  /// Of the images among the inputs and outputs.
  bool has_channels_last = false;
  /// As `WriteOptions::params_format`.
  std::string params_format = {};
  /// Whether the weights go to a file of their own. By default they do if the source's do.
  std::optional<bool> external_data = {};
  std::vector<Renaming> renamings = {};
  /// Its samples are the inputs of `VerifyOptions`.
  QuantizeOptions quantizing = {};
  /// Where to write a page of the source that is coloured by what quantizing costs each layer.
  Path page = {};
};

struct VerifyOptions {
  bool skip = false;
  InputOptions inputs = {.random = true};
  Tolerance tolerance = {};
  /// A Python whose real framework runs the result too.
  std::string judge = {};
};

struct Conversion {
  /// Warnings, and notes on what the written model needs of its free sizes.
  Diagnostics diagnostics;
  /// What the verification rests on. Empty if it was skipped.
  std::string basis;
  /// Between the source's outputs and those of the file as it was read back; nothing if they were not run.
  std::optional<double> largest_error;
  /// If the result was quantized. The two above are then about the quantized graph, and not the source.
  std::optional<QuantizeReport> loss;
};

namespace jobs {

/// Converts a model, reads the result back and compares values. The output appears only if all of that succeeds.
Conversion convert(const Context& context, const Path& path, LoadOptions loading, const Path& output,
                   const ConvertOptions& options, const VerifyOptions& verify);

}  // namespace jobs
}  // namespace nncv
