#include <CLI/CLI.hpp>
#include <list>

#include "cli/command.h"
#include "cli/version.h"
#include "formats/text/listing.h"

namespace nncv::cli {
namespace {

constexpr auto exit_statuses =
    "Exit status: 0 fine; 1 the model or data is invalid, or a check failed; 2 wrong usage, or a file\n"
    "cannot be opened or written; 3 valid but not supported; 4 values or models differ; 70 a bug in nncv.";

CLI::Validator size_in_bytes() {
  std::map<std::string, double> units = {{"b", 1}};
  double bytes = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    bytes *= 1024;
    for (const char* ending : {"", "b", "ib"}) units[prefix + ending] = bytes;
  }
  return CLI::AsNumberWithUnit(units).description("");
}

// CLI11 takes "[a,b]" for a list, "[[11]]" for an escape, and "{}" and "%%" for nothing. No argument can hold a zero
// byte, so one at the end hides all those forms, until the value is handed over.
void shield(std::string& argument) {
  if (argument.ends_with(']') || argument.ends_with('}') || argument.ends_with('%')) argument += '\0';
}

std::string unshielded(std::string text) {
  std::erase(text, '\0');
  return text;
}

// It also takes a leading zero for the sign of an octal number.
std::string as_decimal(const std::string& digits) {
  return digits.empty() ? digits : digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

template <class T>
CLI::Option* declare_value(CLI::App& app, const Flag& flag, T& target) {
  CLI::Option* option = app.add_option(flag.names, target, flag.help)->type_name(flag.value_text());
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices).description(""));
  if (std::is_same_v<T, int> || std::is_same_v<T, std::optional<double>>)
    option->check(CLI::NonNegativeNumber.description(""));
  if (flag.is_size) option->transform(size_in_bytes())->check(CLI::PositiveNumber.description(""));
  if (std::is_integral_v<T>) option->transform(as_decimal);
  option->transform(unshielded);
  if (!flag.is_option()) return option->required(!flag.optional);
  using enum CLI::MultiOptionPolicy;
  return option->allow_extra_args(false)->multi_option_policy(flag.is_repeated() ? TakeAll : TakeLast);
}

CLI::Option* declare_texts(CLI::App& app, const Flag& flag, Texts& texts) {
  if (flag.is_repeated()) return declare_value(app, flag, texts);
  return declare_value(app, flag, texts.emplace_back());
}

/// The texts that flags were given, and what is to parse them.
using Unparsed = std::list<std::pair<ValueParser, Texts>>;

void declare(CLI::App& app, const Flag& flag, Unparsed& unparsed) {
  const auto add = [&]<class T>(const T& target) {
    if constexpr (std::is_same_v<T, bool*>)
      return app.add_flag(flag.names, *target, flag.help);
    else if constexpr (std::is_same_v<T, ValueParser>)
      return declare_texts(app, flag, unparsed.emplace_back(target, Texts()).second);
    else
      return declare_value(app, flag, *target);
  };
  std::visit(add, flag.target)->group(title_of(flag.topic));
}

const CLI::App* declare(CLI::App& app, Command& command, Unparsed& unparsed) {
  const Command::Help help = command.help();
  CLI::App& sub = *app.add_subcommand(help.name, help.summary)->group("Commands");
  sub.get_help_ptr()->group(title_of(Topic::own));
  std::string examples;
  for (const auto& [purpose, line] : help.examples) examples += fmt::format("  # {}\n  {}\n", purpose, line);
  sub.footer(fmt::format("Examples:\n{}\n{}", examples, exit_statuses));
  for (const Flag& flag : command.flags()) declare(sub, flag, unparsed);
  return &sub;
}

void feed(CLI::App& app, Texts arguments) {
  std::ranges::reverse(arguments);
  std::ranges::for_each(arguments, shield);
  app.parse(arguments);
}

void hand_over(const Unparsed& unparsed) {
  for (const auto& [parser, texts] : unparsed)
    for (const std::string& text : texts)
      if (parser.is_repeated || !text.empty()) parser.take(text);
}

/// How many letters must be added, dropped or changed to make one word of the other.
int64_t edit_distance(std::string_view a, std::string_view b) {
  Ints row = iota(0, std::ssize(b) + 1);
  for (const char letter : a) {
    int64_t diagonal = row[0]++;
    for (size_t k = 1; k < row.size(); ++k)
      diagonal = std::exchange(row[k], std::min({row[k] + 1, row[k - 1] + 1, diagonal + (letter == b[k - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::string advice_on(const std::string& word, Texts commands) {
  std::ranges::sort(commands);
  const auto distance = [&](const std::string& command) {
    return word.starts_with(command) ? 0 : edit_distance(word, command);
  };
  const std::string nearest = std::ranges::min(commands, {}, distance);
  return distance(nearest) <= 2 ? fmt::format("did you mean \"{}\"?", nearest)
                                : fmt::format("it has {}", fmt::join(commands, ", "));
}

// Subcommands inherit the help flag and the formatter.
void set_up_help(CLI::App& app) {
  app.option_defaults()->group(title_of(Topic::own));
  app.set_help_flag("-h,--help", help_flag_text);
  app.set_version_flag("--version", version_report, version_flag_text);
  app.footer(fmt::format("nncv COMMAND --help shows a command's options, with examples.\n\n{}", exit_statuses));

  CLI::FormatterBase& formatter = *app.get_formatter();
  formatter.enable_description_formatting(false);
  formatter.enable_footer_formatting(false);
  formatter.long_option_alignment_ratio(6.5F / 32);
  formatter.column_width(32);
  formatter.label("POSITIONALS", "Arguments");
  formatter.label("REQUIRED", "");
  formatter.label("SUBCOMMAND", "COMMAND");
}

}  // namespace

std::vector<std::unique_ptr<Command>> all_commands() {
  const std::array makers = {info_command, check_command, dump_command,  convert_command,
                             run_command,  diff_command,  bench_command, ops_command};
  return mapped(makers, [](const auto make) { return make(); });
}

void parse(const Flags& flags, Texts arguments) try {
  CLI::App app;
  app.set_help_flag();
  Unparsed unparsed;
  for (const Flag& flag : flags) declare(app, flag, unparsed);
  feed(app, std::move(arguments));
  hand_over(unparsed);
} catch (const CLI::ParseError& error) {
  fail(code::usage, "{}", unshielded(error.what()));
}

Status main(Texts arguments, const Console& console) {
  CLI::App app(program_summary, "nncv");
  app.require_subcommand(0, 1);
  set_up_help(app);
  Unparsed unparsed;
  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  for (std::unique_ptr<Command>& command : all_commands()) {
    const CLI::App* sub = declare(app, *command, unparsed);
    commands[sub] = std::move(command);
  }

  if (const Texts names = mapped(commands, [](const auto& entry) { return entry.first->get_name(); });
      !arguments.empty() && !arguments[0].starts_with('-') && !std::ranges::contains(names, arguments[0])) {
    console.err << fmt::format("nncv has no command \"{}\"; {}\n", printable(arguments[0]),
                               advice_on(arguments[0], names));
    return Status::usage;
  }

  try {
    feed(app, std::move(arguments));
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
    hand_over(unparsed);
    status = command.run(console);
    if (!console.out.flush()) fail(code::file_access, "cannot write to the standard output");
  });
  console.report(command.subject, errors);
  return errors.empty() ? status : status_of(errors);
}

}  // namespace nncv::cli
