#include "reference/unicode_text.h"

#include <re2/re2.h>

#include <locale>

#include "graph/base/diagnostic.h"
#include "graph/base/unicode.h"

namespace nncv::reference {
namespace {

std::string in_case(const std::string& text, wchar_t (*change)(wchar_t, const std::locale&)) {
  static const std::locale unicode("C.UTF-8");
  std::u32string characters = from_utf8(text);
  for (char32_t& character : characters) character = change(static_cast<wchar_t>(character), unicode);
  return to_utf8(characters);
}

}  // namespace

std::string to_lower_case(const std::string& text) { return in_case(text, std::tolower<wchar_t>); }
std::string to_upper_case(const std::string& text) { return in_case(text, std::toupper<wchar_t>); }

std::function<bool(const std::string&)> matcher_for(const std::string& pattern) {
  const auto expression = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!expression->ok()) fail(code::bad_attribute, "the pattern \"{}\" is faulty: {}", pattern, expression->error());
  return [expression](const std::string& text) { return RE2::FullMatch(text, *expression); };
}

}  // namespace nncv::reference
