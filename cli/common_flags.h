// The flags that several subcommands share.
#pragma once

#include "cli/command.h"
#include "validators/compare.h"
#include "validators/runnable.h"

namespace nncv::cli {

/// How to read a model, and what to change about its inputs and outputs.
struct ModelFlags {
  ReadOptions reading;
  Texts shapes, dims, outputs;
  std::optional<double> max_memory;

  Flags flags();
  /// Of the model's optional inputs, those that `inputs` gives become inputs.
  [[nodiscard]] Model load(const Path& path, const InputOptions& inputs = {}) const;
  /// For a command with one model, which these flags are then meant for.
  [[nodiscard]] Model load_only(const Path& path, const InputOptions& inputs = {}) const;
};

Flag model_argument(Path& path);
Flag json_flag(bool& json);
Flags input_flags(InputOptions& options);
Flag threads_flag(RunOptions& options);
Flags device_flags(RunOptions& options);
Flags tolerance_flags(Tolerance& tolerance);

/// The names that --to and --target take.
Texts written_formats();

}  // namespace nncv::cli
