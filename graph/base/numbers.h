#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace nncv {

/// The number that a whole text spells, in any locale. An integer may have a base other than ten.
template <class T>
std::optional<T> parse_number(std::string_view text, auto... base) {
  T number{};
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, base...);
  return problem == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace nncv
