#include "cli/command.h"

#include <ostream>

#include "formats/text/listing.h"

namespace nncv::cli {

void Console::print(std::string_view text) const { out << printable(text); }

void Console::report(const Path& subject, const Diagnostics& diagnostics) const {
  for (const Diagnostic& diagnostic : diagnostics)
    err << printable(fmt::format("{}: {}\n", subject.empty() ? "nncv" : subject.string(), diagnostic.text()));
}

Status report_faults(const Console& console, const Path& subject, Diagnostics diagnostics) {
  std::erase_if(diagnostics, [](const Diagnostic& diagnostic) { return diagnostic.severity != Severity::error; });
  for (Diagnostic& diagnostic : diagnostics)
    if (diagnostic.code.status == Status::unsupported || diagnostic.code == code::missing_weights)
      diagnostic.severity = Severity::warning;
  console.report(subject, diagnostics);
  return status_of(diagnostics);
}

Diagnostics errors_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const Error& error) {
    return error.diagnostics;
  } catch (const std::filesystem::filesystem_error& error) {
    const Code kind = error.path1().empty() ? code::bad_value : code::file_access;
    return {{Severity::error, kind,
             fmt::format("{}: {}", error.path1().empty() ? "a text is not UTF-8" : error.path1().string(),
                         error.code().message())}};
  } catch (const std::bad_alloc&) {
    return {{Severity::error, code::too_large, "there is not enough memory"}};
  } catch (const std::length_error&) {
    return {{Severity::error, code::too_large, "a size is too large for any memory"}};
  } catch (const std::exception& error) {
    return {{Severity::error, code::unsupported,
             fmt::format("nncv met a case that it was not made for: {}", error.what())}};
  }
}

}  // namespace nncv::cli
