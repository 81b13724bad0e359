#include <boost/algorithm/string/case_conv.hpp>

#include "cli/version.h"
#include "man/generator/generator.h"

namespace nncv::manual {
namespace {

// Else roff would turn hyphens and quotes into their typographic kin, which no shell takes.
std::string roff(const std::string& text) {
  return "\\&" + substituted(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}});
}
std::string bold(const std::string& text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(const std::string& text) { return "\\fI" + roff(text) + "\\fR"; }

std::string head(const std::string& page, const std::string& summary, const std::string& synopsis) {
  return fmt::format(".TH {} 1 \"\" \"nncv {}\" \"nncv manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n",
                     boost::to_upper_copy(page), cli::version(), page, roff(summary), synopsis);
}

std::string synopsis_of(const Usage& command) {
  std::string text = fmt::format("{} [{}]...", bold("nncv " + command.help.name), italic("OPTION"));
  for (const Flag& argument : command.arguments) {
    const std::string name = italic(argument.names) + (argument.is_repeated() ? "..." : "");
    text += " " + (argument.optional ? "[" + name + "]" : name);
  }
  return text;
}

std::string entry_of(const Flag& flag) {
  std::string term = fmt::to_string(fmt::join(mapped(flag.spellings(), flag.is_option() ? bold : italic), ", "));
  if (!flag.value_text().empty()) term += " " + italic(flag.value_text());
  const auto* repetition = flag.is_option() && flag.is_repeated() ? "It may be given more than once.\n" : "";
  return fmt::format(".TP\n{}\n{}.\n{}", term, roff(flag.help), repetition);
}

std::string options_of(const Usage& usage) {
  std::string text;
  cli::Topic topic = cli::Topic::own;
  for (const Flag& flag : concat(usage.arguments, usage.options)) {
    if (std::exchange(topic, flag.topic) != flag.topic) text += fmt::format(".SS {}\n", title_of(topic));
    text += entry_of(flag);
  }
  return text;
}

std::string example_text(const cli::Command::Example& example) {
  return fmt::format("{}:\n.IP\n.EX\n{}\n.EE\n", roff(example.purpose), roff(example.line));
}

std::string paragraphs(const Texts& texts) { return fmt::to_string(fmt::join(texts, ".PP\n")); }

}  // namespace

std::string overview_page(const std::string& form, const Usage& program, const Usages& commands) {
  std::string list;
  Texts examples;
  for (const Usage& command : commands) {
    list += fmt::format(".TP\n{}(1)\n{}.\n", bold("nncv-" + command.help.name), roff(command.help.summary));
    examples.push_back(example_text(command.help.examples.at(0)));
  }
  const std::string synopsis =
      fmt::format("{} {} [{}]... [{}]...", bold("nncv"), italic("COMMAND"), italic("OPTION"), italic("ARGUMENT"));
  return substituted(form, {{"@HEAD@\n", head("nncv", program.help.summary, synopsis)},
                            {"@COMMANDS@\n", list},
                            {"@OPTIONS@\n", options_of(program)},
                            {"@EXAMPLES@\n", paragraphs(examples)}});
}

std::string command_page(const std::string& form, const Usage& command) {
  return substituted(form, {{"@HEAD@\n", head("nncv-" + command.help.name, command.help.summary, synopsis_of(command))},
                            {"@OPTIONS@\n", options_of(command)},
                            {"@EXAMPLES@\n", paragraphs(mapped(command.help.examples, example_text))}});
}

}  // namespace nncv::manual
