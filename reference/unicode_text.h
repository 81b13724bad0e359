// What string ops need to know of characters beyond their bytes. All text is UTF-8.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace nncv::reference {

std::string to_lower_case(const std::string& text);
std::string to_upper_case(const std::string& text);

/// Tells whether a whole text matches a pattern in RE2's syntax.
std::function<bool(const std::string&)> matcher_for(const std::string& pattern);

/// The first and longest match of a pattern in RE2's syntax that starts at or after a byte of a text.
using Search = std::function<std::optional<std::string_view>(std::string_view text, size_t from)>;
Search search_for(const std::string& pattern);

}  // namespace nncv::reference
