#include "runner/reference/unicode_text.h"

#include <filesystem>
#include <regex>

#include "graph/diagnostic.h"

namespace nncv::reference {
namespace {

// Of the standard library's converters, only a path's are not deprecated.
std::wstring widened(const std::string& text) try {
  const std::u32string characters = std::filesystem::path(text).u32string();
  return {characters.begin(), characters.end()};
} catch (const std::filesystem::filesystem_error&) {
  fail(code::bad_value, "the text {:?} is not UTF-8", text);
}

std::string in_case(const std::string& text, wchar_t (*change)(wchar_t, const std::locale&)) {
  static const std::locale unicode("C.UTF-8");
  std::u32string changed;
  for (const wchar_t character : widened(text)) changed += change(character, unicode);
  return std::filesystem::path(changed).string();
}

[[noreturn]] void refuse(std::string_view syntax) {
  fail(code::unsupported, "\"{}\" is not supported in a pattern", syntax);
}

std::string translated_escape(std::string_view escape, bool in_class) {
  const unsigned char letter = escape.back();
  if (letter == 's') return in_class ? R"(\t\n\f\r )" : R"([\t\n\f\r ])";
  if (letter == 'S' && !in_class) return R"([^\t\n\f\r ])";
  if (std::isalnum(letter) != 0 && !std::string_view("bBdDfnrtvwWx").contains(letter)) refuse(escape);
  return std::string(escape);
}

// ECMAScript's syntax is mostly RE2's, but counts more characters as spaces and as ends of lines.
std::string to_ecmascript(std::string_view pattern) {
  std::string result;
  int open_classes = 0;
  while (!pattern.empty()) {
    const std::string_view token = pattern.substr(0, pattern[0] == '\\' ? 2 : 1);
    if (pattern.starts_with("[]") || pattern.starts_with("[^]") || pattern.starts_with("\\x{"))
      refuse(pattern.substr(0, 3));
    if (open_classes == 0 && pattern.starts_with("(?") && !pattern.starts_with("(?:")) refuse(pattern.substr(0, 3));
    if (token == "[" && (open_classes == 0 || pattern.starts_with("[:"))) ++open_classes;
    if (token == "]" && open_classes > 0) --open_classes;
    if (token.size() == 2)
      result += translated_escape(token, open_classes > 0);
    else
      result += token == "." && open_classes == 0 ? R"([^\n])" : token;
    pattern.remove_prefix(token.size());
  }
  return result;
}

}  // namespace

std::string to_lower_case(const std::string& text) { return in_case(text, std::tolower<wchar_t>); }
std::string to_upper_case(const std::string& text) { return in_case(text, std::toupper<wchar_t>); }

std::function<bool(const std::string&)> matcher_for(const std::string& pattern) try {
  // Without this flag, libstdc++ recurses once for each character, and a long text overflows the stack.
  const std::wregex expression(widened(to_ecmascript(pattern)),
                               std::regex::ECMAScript | std::regex_constants::__polynomial);
  return [expression](const std::string& text) { return std::regex_match(widened(text), expression); };
} catch (const std::regex_error& error) {
  fail(code::bad_attribute, "the pattern \"{}\" is faulty: {}", pattern, error.what());
}

}  // namespace nncv::reference
