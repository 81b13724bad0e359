#include "graph/base/diagnostic.h"

#include <algorithm>

namespace nncv {

std::string_view name_of(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

std::string Diagnostic::text() const {
  std::string line = fmt::format("{}: ", name_of(severity));
  if (!origin.op.empty()) line += fmt::format("{} \"{}\": ", origin.op, origin.node);
  line += fmt::format("{} [{}]", message, code.name);
  return note.empty() ? line : line + "\n  note: " + note;
}

Status status_of(const Diagnostics& diagnostics) {
  Status status = Status::fine;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity != Severity::error) continue;
    if (diagnostic.code.status == Status::bug) return Status::bug;
    status = status == Status::fine ? diagnostic.code.status : std::min(status, diagnostic.code.status);
  }
  return status;
}

void Error::blame(const Origin& origin) {
  for (Diagnostic& diagnostic : diagnostics)
    if (diagnostic.origin.op.empty()) diagnostic.origin = origin;
}

void throw_errors(const Diagnostics& diagnostics) {
  Diagnostics errors = diagnostics;
  std::erase_if(errors, [](const Diagnostic& diagnostic) { return diagnostic.severity != Severity::error; });
  if (!errors.empty()) throw Error(std::move(errors));
}

void throw_error(Code code, fmt::string_view format, fmt::format_args arguments) {
  throw Error({{Severity::error, code, fmt::vformat(format, arguments)}});
}

}  // namespace nncv
