// The flags that several subcommands share.
#pragma once

#include "cli/command.h"
#include "inputs/runnable.h"
#include "jobs/load.h"
#include "runner/session.h"
#include "validators/compare.h"

namespace nncv::cli {

/// How to read a model, and what its job may use of the machine.
struct ModelFlags {
  Flags flags();

  LoadOptions loading;
  Context context;
  std::optional<double> max_memory;
};

/// The context that the flags ask for. From here on, the process is held to its memory.
Context start_job(const ModelFlags& flags);

Flag model_argument(Path& path);
Flag json_flag(bool& json);
Flags input_flags(InputOptions& options);
Flag state_flag(std::optional<State>& state, const char* help);
Flag threads_flag(Context& context);
Flags device_flags(RunOptions& options, Context& context);
/// Prints what a device has to say, each thing once however many sessions say it.
void listen_to_device(RunOptions& options, const Console& console, const Path& subject);
Flags tolerance_flags(Tolerance& tolerance);

/// The names that --to takes.
Texts written_formats();
/// Those of --target, which add the runtimes that take only part of a format.
Texts target_names();

}  // namespace nncv::cli
