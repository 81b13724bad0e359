// What `check` found, in the forms that other programs read.
#pragma once

#include "cli/command.h"
#include "cli/json.h"
#include "jobs/check.h"

namespace nncv::cli {

/// The node, the message and the note as one harmless line.
std::string line_of(const Diagnostic& diagnostic);

Json diagnostic_json(const Diagnostic& diagnostic);

void print_as_json(const Console& console, const Reports& reports);
void print_as_sarif(const Console& console, const Reports& reports);
void print_as_junit(const Console& console, const Reports& reports);
/// As the workflow commands that GitHub Actions shows as annotations.
void print_for_github(const Console& console, const Reports& reports);

}  // namespace nncv::cli
