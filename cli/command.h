// A subcommand describes itself as data, so that only one file needs the parser's header.
#pragma once

#include <iosfwd>

#include "cli/flag.h"
#include "jobs/errors.h"

namespace nncv::cli {

inline constexpr auto program_summary = "Check, compare, convert and run ONNX, NNP, Paddle, Caffe2 and TFLite models";
inline constexpr auto help_flag_text = "Print this help";
inline constexpr auto version_flag_text = "Print the version, the libraries and the plug-ins";

enum class Tint { plain, bold, faint, red, green, yellow, cyan };

/// Results go to `out`, and all else to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;
  bool colours_out = false, colours_err = false;
  /// If set, gets what is reported in place of `err`.
  Diagnostics* reported = nullptr;

  /// The process's own streams, in colour where they are terminals and NO_COLOR is not set.
  static Console standard();

  /// Names and messages come from models, so they are made harmless to a terminal.
  void print(std::string_view text, Tint tint = Tint::plain) const;
  /// For diagnostics that are the command's result.
  void print(const Path& subject, const Diagnostics& diagnostics) const;
  void report(const Path& subject, const Diagnostics& diagnostics) const;
};

/// Escapes line breaks, so that a name cannot pose as a line of its own, and all else that is not visible UTF-8.
std::string one_line(std::string_view text);

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// tests/man/ runs each line.
  struct Example {
    std::string purpose, line;
  };
  struct Help {
    std::string name, summary;
    std::vector<Example> examples;
  };
  [[nodiscard]] virtual Help help() const = 0;
  virtual Flags flags() = 0;
  virtual Status run(const Console& console) = 0;

  /// The file that errors are about.
  Path subject;
};

std::unique_ptr<Command> info_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> dump_command();
std::unique_ptr<Command> convert_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> ops_command();
std::vector<std::unique_ptr<Command>> all_commands();

/// Sets the targets of flags from the arguments of one command. A mistake is thrown.
void parse(const Flags& flags, Texts arguments);

/// Runs nncv with these arguments, not counting the program's name.
Status main(Texts arguments, const Console& console);

/// For commands that show a model as far as it goes. An invalid model fails; ops that are not supported and weights
/// that are not there only limit what is shown, so they become warnings.
Status report_faults(const Console& console, const Path& subject, Diagnostics diagnostics);

}  // namespace nncv::cli
