#pragma once

#include <string>

namespace nncv {

/// Both refuse what is not valid Unicode.
std::string to_utf8(const std::u32string& text);
std::u32string from_utf8(const std::string& text);

}  // namespace nncv
