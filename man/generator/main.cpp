// usage: nncv_manual_generator FOLDER_OF_FORMS SHARE_FOLDER
#include <boost/algorithm/string/replace.hpp>

#include "man/generator/generator.h"

namespace nncv::manual {

std::string substituted(std::string text, const std::vector<std::pair<std::string, std::string>>& replacements) {
  for (const auto& [key, replacement] : replacements) boost::replace_all(text, key, replacement);
  return text;
}

namespace {

Flag switch_of(const std::string& names, const std::string& help) {
  return {names, static_cast<bool*>(nullptr), "", help};
}

Usage usage_of(cli::Command& command) {
  Usage usage{command.help(), {switch_of("-h,--help", cli::help_flag_text)}, {}};
  for (const Flag& flag : command.flags()) (flag.is_option() ? usage.options : usage.arguments).push_back(flag);
  return usage;
}

void generate(const Path& forms, const Path& share) {
  const Usage program = {{"nncv", cli::program_summary, {}},
                         {switch_of("-h,--help", cli::help_flag_text), switch_of("--version", cli::version_flag_text)},
                         {}};
  const auto all = cli::all_commands();
  const Usages commands = mapped(all, [](const auto& command) { return usage_of(*command); });

  const auto form_of = [&](const std::string& page) { return std::string(map_file(forms / (page + ".in")).view); };
  const auto write = [&](const Path& folder, const std::string& name, const std::string& text) {
    create_directories(share / folder);
    write_file(share / folder / name, {text});
  };
  write("man/man1", "nncv.1", overview_page(form_of("nncv.1"), program, commands));
  for (const Usage& command : commands) {
    const std::string page = fmt::format("nncv-{}.1", command.help.name);
    write("man/man1", page, command_page(form_of(page), command));
  }
  write("bash-completion/completions", "nncv", bash_completions(program, commands));
  write("zsh/site-functions", "_nncv", zsh_completions(program, commands));
  write("fish/vendor_completions.d", "nncv.fish", fish_completions(program, commands));
}

}  // namespace
}  // namespace nncv::manual

int main(int argc, char** argv) {
  using namespace nncv;
  const Texts arguments(argv + 1, argv + argc);
  const Diagnostics errors = errors_of([&] { manual::generate(arguments.at(0), arguments.at(1)); });
  cli::Console::standard().report({}, errors);
  return static_cast<int>(status_of(errors));
}
