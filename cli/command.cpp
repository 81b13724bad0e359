#include "cli/command.h"

#include <unistd.h>

#include <iostream>

#include "formats/text/listing.h"

namespace nncv::cli {
namespace {

bool takes_colour(int descriptor) {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return isatty(descriptor) != 0 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

Tint tint_of(Severity severity) {
  if (severity == Severity::error) return Tint::red;
  return severity == Severity::warning ? Tint::yellow : Tint::cyan;
}

}  // namespace

Console Console::standard() { return {std::cout, std::cerr, takes_colour(STDOUT_FILENO), takes_colour(STDERR_FILENO)}; }

void Console::print(std::string_view text, Tint tint) const {
  constexpr std::array styles{"0", "1", "2", "1;31", "1;32", "1;33", "1;36"};
  if (colours_out && tint != Tint::plain)
    out << fmt::format("\x1b[{}m{}\x1b[0m", styles[static_cast<size_t>(tint)], printable(text));
  else
    out << printable(text);
}

void Console::print(const Path& subject, const Diagnostics& diagnostics) const {
  for (const auto& [severity, code, message, origin, note] : diagnostics) {
    print(one_line(subject.empty() ? "nncv" : subject.string()) + ": ", Tint::bold);
    print(fmt::format("{}: ", name_of(severity)), tint_of(severity));
    if (!origin.op.empty()) print(one_line(fmt::format("{} \"{}\": ", origin.op, origin.node)), Tint::bold);
    print(one_line(message));
    print(fmt::format(" [{}]", code.name), Tint::faint);
    print(note.empty() ? "\n" : fmt::format("\n  note: {}\n", one_line(note)));
  }
}

void Console::report(const Path& subject, const Diagnostics& diagnostics) const {
  if (reported != nullptr)
    reported->insert(reported->end(), diagnostics.begin(), diagnostics.end());
  else
    Console{err, err, colours_err}.print(subject, diagnostics);
}

std::string one_line(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  std::string line;
  for (size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] == '\\' && (quoted[at + 1] == '"' || quoted[at + 1] == '\\')) ++at;  // These need no escape here.
    line += quoted[at];
  }
  return line;
}

Status report_faults(const Console& console, const Path& subject, Diagnostics diagnostics) {
  std::erase_if(diagnostics, [](const Diagnostic& diagnostic) { return diagnostic.severity != Severity::error; });
  for (Diagnostic& diagnostic : diagnostics)
    if (diagnostic.code.status == Status::unsupported || diagnostic.code == code::missing_weights)
      diagnostic.severity = Severity::warning;
  console.report(subject, diagnostics);
  return status_of(diagnostics);
}

}  // namespace nncv::cli
