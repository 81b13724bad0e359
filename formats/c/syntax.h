// Types, numbers and names as C spells them.
#pragma once

#include "graph/attribute.h"

namespace nncv::c {

/// What starts the kernels' symbols until a file gives them its own prefix.
inline constexpr std::string_view own_prefix = "nn_";

bool has_type(DType dtype);
/// As in "int8_t". A bool is a uint8_t of 0 or 1.
std::string type_name(DType dtype);
/// As in "i8".
std::string short_name(DType dtype);

/// A constant for each element.
Texts literals(const Tensor& tensor);

/// Any text, as letters, digits and single underscores.
std::string identifier(std::string_view text);
/// Any text, in quotes and unable to end a comment or a line.
std::string for_comment(std::string_view text);

/// Code with each of its identifiers replaced.
std::string with_words(std::string_view code, const std::function<std::string(std::string_view)>& replace);
/// Items with commas between them, in lines that continue with this indent. The first starts at `column`.
std::string wrapped(const Texts& items, size_t column, size_t indent);

}  // namespace nncv::c
