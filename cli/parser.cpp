#include <CLI/CLI.hpp>

#include "cli/command.h"
#include "cli/version.h"

namespace nncv::cli {
namespace {

constexpr auto exit_statuses =
    "Exit status: 0 fine; 1 the model or data is invalid; 2 wrong usage, or a file cannot be opened or written;\n"
    "3 valid but not supported; 4 values differ.";

CLI::Validator size_in_bytes() {
  std::map<std::string, double> units = {{"b", 1}};
  double bytes = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    bytes *= 1024;
    for (const char* ending : {"", "b", "ib"}) units[prefix + ending] = bytes;
  }
  return CLI::AsNumberWithUnit(units).description("");
}

void declare(CLI::App& app, const Flag& flag) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      app.add_flag(flag.names, *target, flag.help);
    } else {
      CLI::Option* option = app.add_option(flag.names, *target, flag.help)->type_name(flag.value_name);
      if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
      if (std::is_same_v<T, int> || std::is_same_v<T, std::optional<double>>)
        option->check(CLI::NonNegativeNumber.description(""));
      if (flag.is_size) option->transform(size_in_bytes())->check(CLI::PositiveNumber.description(""));
      if (flag.names.starts_with('-'))
        option->allow_extra_args(false)->multi_option_policy(
            std::is_same_v<T, Texts> ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::TakeLast);
      else
        option->required(!flag.optional);
    }
  };
  std::visit(add, flag.target);
}

}  // namespace

Status main(Texts arguments, const Console& console) {
  CLI::App app("Checks, converts and runs ONNX, NNP and Paddle models: exactly, or not at all.", "nncv");
  app.set_version_flag("--version", version_report);
  app.footer(exit_statuses)->require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);

  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  for (const auto make : {info_command, check_command, dump_command, convert_command, run_command, diff_command,
                          bench_command, ops_command}) {
    std::unique_ptr<Command> command = make();
    const Command::Help help = command->help();
    CLI::App& sub = *app.add_subcommand(help.name, help.summary);
    sub.footer(fmt::format("Examples:\n  {}\n\n{}", fmt::join(help.examples, "\n  "), exit_statuses));
    for (const Flag& flag : command->flags()) declare(sub, flag);
    commands[&sub] = std::move(command);
  }

  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error, console.out, console.err) == 0 ? Status::fine : Status::usage;
  }
  if (app.get_subcommands().empty()) {
    console.err << app.help();
    return Status::usage;
  }

  Command& command = *commands.at(app.get_subcommands().front());
  Status status = Status::fine;
  const Diagnostics errors = errors_of([&] {
    status = command.run(console);
    if (!console.out.flush()) fail(code::file_access, "cannot write to the standard output");
  });
  console.report(command.subject, errors);
  return errors.empty() ? status : status_of(errors);
}

}  // namespace nncv::cli
