#include "cli/reports.h"

#include <pugixml.hpp>

#include "cli/json.h"
#include "cli/version.h"

namespace nncv::cli {
namespace {

bool fails(const Report& report) { return status_of(report.diagnostics) != Status::fine; }

std::string percent_encoded(std::string_view text, const std::function<bool(unsigned char)>& is_special) {
  std::string encoded;
  for (const unsigned char letter : text)
    encoded += is_special(letter) ? fmt::format("%{:02X}", letter) : std::string(1, static_cast<char>(letter));
  return encoded;
}

// Code hosts want paths from the repository's root, which is where their jobs run.
Path from_here(const Path& path) {
  const Path whole = std::filesystem::absolute(path.empty() ? "." : path).lexically_normal();
  const Path inside = whole.lexically_relative(std::filesystem::current_path());
  return *inside.begin() == ".." ? whole : inside;
}

std::string uri_of(const Path& path) {
  const std::string uri = percent_encoded(from_here(path).string(), [](unsigned char letter) {
    return std::isalnum(letter) == 0 && !std::string_view("/-._~").contains(static_cast<char>(letter));
  });
  return uri.starts_with('/') ? "file://" + uri : uri;
}

// In a SARIF message, braces mark arguments and `[text](target)` is a link.
std::string sarif_text(std::string_view text) {
  std::string plain;
  for (const char letter : text) {
    if (letter == '(' && plain.ends_with(']')) plain += ' ';
    plain.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return plain;
}

Json sarif_result(const Path& path, const Diagnostic& diagnostic) {
  Json location;
  location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(path);
  location["physicalLocation"]["region"]["startLine"] = 1;
  if (!diagnostic.origin.node.empty()) location["logicalLocations"][0]["name"] = one_line(diagnostic.origin.node);
  return {{"ruleId", diagnostic.code.name},
          {"level", name_of(diagnostic.severity)},
          {"message", {{"text", sarif_text(line_of(diagnostic))}}},
          {"locations", Json::array({location})}};
}

void add_test_case(pugi::xml_node suite, const Report& report) {
  pugi::xml_node test = suite.append_child("testcase");
  test.append_attribute("name") = one_line(report.path.string());
  test.append_attribute("classname") = "nncv.check";
  std::string lines;
  for (const Diagnostic& found : report.diagnostics)
    lines += fmt::format("{}: {} [{}]\n", name_of(found.severity), line_of(found), found.code.name);
  if (lines.empty()) return;

  pugi::xml_node details = test.append_child(fails(report) ? "failure" : "system-out");
  details.text() = lines;
  if (!fails(report)) return;
  const Diagnostic& error = *std::ranges::find(report.diagnostics, Severity::error, &Diagnostic::severity);
  details.append_attribute("type") = error.code.name;
  details.append_attribute("message") = line_of(error);
}

}  // namespace

std::string line_of(const Diagnostic& diagnostic) {
  const Origin& origin = diagnostic.origin;
  const std::string node = origin.op.empty() ? "" : fmt::format("{} \"{}\": ", origin.op, origin.node);
  return one_line(node + diagnostic.message + (diagnostic.note.empty() ? "" : "; " + diagnostic.note));
}

Json diagnostic_json(const Diagnostic& diagnostic) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json = {{"severity", name_of(diagnostic.severity)},
               {"code", diagnostic.code.name},
               {"node", or_null(diagnostic.origin.node)},
               {"op", or_null(diagnostic.origin.op)},
               {"message", diagnostic.message}};
  if (!diagnostic.note.empty()) json["note"] = diagnostic.note;
  return json;
}

void print_as_json(const Console& console, const Reports& reports) {
  const auto model = [](const Report& report) {
    return Json{{"path", report.path.string()}, {"diagnostics", mapped(report.diagnostics, diagnostic_json)}};
  };
  print_json(console, {{"ok", std::ranges::none_of(reports, fails)}, {"models", mapped(reports, model)}});
}

void print_as_sarif(const Console& console, const Reports& reports) {
  std::set<std::string_view> codes;
  Json run;
  run["tool"]["driver"] = {{"name", "nncv"}, {"version", version()}};
  run["results"] = Json::array();
  for (const auto& [path, diagnostics, basis] : reports) {
    for (const Diagnostic& diagnostic : diagnostics) {
      codes.insert(diagnostic.code.name);
      run["results"].push_back(sarif_result(path, diagnostic));
    }
  }
  run["tool"]["driver"]["rules"] =
      mapped(codes, [](std::string_view name) { return Json{{"id", name}, {"shortDescription", {{"text", name}}}}; });
  print_json(console,
             {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
              {"version", "2.1.0"},
              {"runs", Json::array({run})}});
}

void print_as_junit(const Console& console, const Reports& reports) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = "nncv check";
  suite.append_attribute("tests") = reports.size();
  suite.append_attribute("failures") = std::ranges::count_if(reports, fails);
  suite.append_attribute("errors") = 0;
  for (const Report& report : reports) add_test_case(suite, report);
  document.save(console.out, "  ");
}

void print_for_github(const Console& console, const Reports& reports) {
  const auto ends_property = [](unsigned char letter) { return letter == '%' || letter == ',' || letter == ':'; };
  const auto is_percent = [](unsigned char letter) { return letter == '%'; };
  for (const auto& [path, diagnostics, basis] : reports) {
    const std::string file = one_line(from_here(path).string());
    for (const Diagnostic& found : diagnostics)
      console.print(fmt::format("::{} file={},title={}::{}\n",
                                found.severity == Severity::note ? "notice" : name_of(found.severity),
                                percent_encoded(file, ends_property), found.code.name,
                                percent_encoded(file + ": " + line_of(found), is_percent)));
  }
}

}  // namespace nncv::cli
