#include "man/generator/generator.h"

namespace nncv::manual {
namespace {

constexpr auto bash_form = R"bash(# Completes the arguments of nncv in bash.
_nncv() {
  local current=$2 previous=$3 words
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  # Where a case offers no words, bash completes the names of files.
  case "${COMP_WORDS[1]} $previous $current" in
@CASES@  esac
  [[ -v words ]] || return 0
  compopt +o default
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _nncv nncv
)bash";

constexpr auto zsh_form = R"zsh(#compdef nncv
local context state state_descr line
local -A opt_args
local -a commands=(@COMMANDS@)
_arguments @OPTIONS@ '1: :{_describe command commands}' '*:: :->arguments' && return
[[ $state == arguments ]] || return
case $words[1] in
@CASES@esac
)zsh";

std::string spaced(const Texts& words) { return fmt::to_string(fmt::join(words, " ")); }

// All three shells read this alike.
std::string in_quotes(const std::string& text) { return "'" + substituted(text, {{"'", R"('\'')"}}) + "'"; }

Texts words_for(const Flag& flag) { return concat(flag.choices, flag.suggestions); }

Texts spellings_of(const Flags& options) {
  Texts all;
  for (const Flag& option : options) all = concat(all, option.spellings());
  return all;
}

std::string bash_case(const std::string& pattern, const Texts& words) {
  return fmt::format("    {}) words={} ;;\n", pattern, in_quotes(spaced(words)));
}

std::string bash_cases(const Usage& command) {
  const std::string& name = command.help.name;
  std::string text;
  for (const Flag& option : command.options) {
    if (!option.takes_value()) continue;
    for (const std::string& spelling : option.spellings()) {
      const std::string pattern = fmt::format("'{} {} '*", name, spelling);
      text += option.takes_files() ? fmt::format("    {}) ;;\n", pattern) : bash_case(pattern, words_for(option));
    }
  }
  text += bash_case(fmt::format("'{} '*' -'*", name), spellings_of(command.options));
  for (const Flag& argument : command.arguments)
    if (!argument.takes_files()) text += bash_case(fmt::format("'{} '*", name), words_for(argument));
  return text;
}

std::string zsh_escaped(const std::string& text) {
  return substituted(text, {{"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string zsh_value(const Flag& flag) {
  const std::string action = flag.takes_files() ? "_files" : "(" + spaced(words_for(flag)) + ")";
  return fmt::format(":{}:{}", zsh_escaped(flag.is_option() ? flag.value_text() : flag.names), action);
}

std::string zsh_specifications(const Usage& usage) {
  Texts lines;
  for (const Flag& flag : concat(usage.options, usage.arguments)) {
    const auto* repetition = flag.is_repeated() ? "*" : "";
    if (!flag.is_option()) {
      lines.push_back(repetition + zsh_value(flag));
      continue;
    }
    for (const std::string& spelling : flag.spellings()) {
      const bool takes_equals = flag.takes_value() && spelling.starts_with("--");
      lines.push_back(fmt::format("{}{}{}[{}]{}", repetition, spelling, takes_equals ? "=" : "", zsh_escaped(flag.help),
                                  flag.takes_value() ? zsh_value(flag) : ""));
    }
  }
  return fmt::to_string(fmt::join(mapped(lines, in_quotes), " \\\n    "));
}

std::string fish_lines(const std::string& condition, const Usage& usage) {
  std::string text;
  for (const Flag& flag : concat(usage.options, usage.arguments)) {
    text += "complete -c nncv -n " + in_quotes(condition);
    if (flag.is_option()) {
      for (const std::string& spelling : flag.spellings())
        text += spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
      if (flag.takes_value()) text += " --require-parameter";
    }
    if (flag.takes_value() && !flag.takes_files()) text += " --no-files -a " + in_quotes(spaced(words_for(flag)));
    text += " -d " + in_quotes(flag.help) + "\n";
  }
  return text;
}

}  // namespace

std::string bash_completions(const Usage& program, const Usages& commands) {
  const Texts names = mapped(commands, [](const Usage& command) { return command.help.name; });
  std::string cases = bash_case(R"(*" ${COMP_WORDS[0]} "*)", concat(names, spellings_of(program.options)));
  for (const Usage& command : commands) cases += bash_cases(command);
  return substituted(bash_form, {{"@CASES@", cases}});
}

std::string zsh_completions(const Usage& program, const Usages& commands) {
  std::string list, cases;
  for (const Usage& command : commands) {
    list += "\n  " + in_quotes(command.help.name + ":" + command.help.summary);
    cases += fmt::format("  {}) _arguments {} ;;\n", command.help.name, zsh_specifications(command));
  }
  return substituted(zsh_form, {{"@COMMANDS@", list}, {"@OPTIONS@", zsh_specifications(program)}, {"@CASES@", cases}});
}

std::string fish_completions(const Usage& program, const Usages& commands) {
  std::string text = "# Completes the arguments of nncv in fish.\n" + fish_lines("__fish_use_subcommand", program);
  for (const Usage& command : commands) {
    text += fmt::format("complete -c nncv -n __fish_use_subcommand --no-files -a {} -d {}\n", command.help.name,
                        in_quotes(command.help.summary));
    text += fish_lines("__fish_seen_subcommand_from " + command.help.name, command);
  }
  return text;
}

}  // namespace nncv::manual
