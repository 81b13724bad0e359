// JSON for code that writes it piece by piece, and so needs no library's header.
#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace nncv {

bool is_utf8(std::string_view text);

/// A text in quotes, as JSON spells it. One that is not UTF-8 is refused.
std::string json_string(std::string_view text);

/// What nlohmann's library says of a fault, without the name and number of its exception.
std::string json_fault(const std::exception& error);

}  // namespace nncv
