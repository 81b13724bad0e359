// JSON for code that writes it piece by piece, and so needs no library's header.
#pragma once

#include <string>
#include <string_view>

namespace nncv {

bool is_utf8(std::string_view text);

/// A text in quotes, as JSON spells it. One that is not UTF-8 is refused.
std::string json_string(std::string_view text);

}  // namespace nncv
