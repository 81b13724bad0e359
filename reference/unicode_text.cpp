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

std::shared_ptr<const RE2> compiled(const std::string& pattern) {
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(true);
  auto expression = std::make_shared<const RE2>(pattern, options);
  if (!expression->ok()) fail(code::bad_attribute, "the pattern \"{}\" is faulty: {}", pattern, expression->error());
  return expression;
}

}  // namespace

std::string to_lower_case(const std::string& text) { return in_case(text, std::tolower<wchar_t>); }
std::string to_upper_case(const std::string& text) { return in_case(text, std::toupper<wchar_t>); }

std::function<bool(const std::string&)> matcher_for(const std::string& pattern) {
  return [expression = compiled(pattern)](const std::string& text) { return RE2::FullMatch(text, *expression); };
}

Search search_for(const std::string& pattern) {
  return [expression = compiled(pattern)](std::string_view text, size_t from) {
    std::string_view found;
    const bool matches = from <= text.size() && expression->Match(text, from, text.size(), RE2::UNANCHORED, &found, 1);
    return matches ? std::optional(found) : std::nullopt;
  };
}

}  // namespace nncv::reference
