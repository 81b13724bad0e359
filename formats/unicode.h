#pragma once

#include <filesystem>
#include <string>

namespace nncv {

// A path is the one part of the standard library that converts between encodings and is not deprecated.
inline std::string to_utf8(const std::u32string& text) { return std::filesystem::path(text).string(); }
inline std::u32string from_utf8(const std::string& text) { return std::filesystem::path(text).u32string(); }

}  // namespace nncv
