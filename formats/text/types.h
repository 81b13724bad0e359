// Types, with their symbolic shapes, as a .nncv file spells them.
#pragma once

#include "formats/text/scanner.h"
#include "graph/tensors/type.h"

namespace nncv::text {

std::string type_text(const Type& type);

/// Whether a type comes next, and not a value that is called like one.
bool sees_type(Scanner in);
Type read_type(Scanner& in);
DType read_dtype(Scanner& in);

/// The size that a whole text such as "past + sequence" stands for, if it is one.
std::optional<Dim> parse_size(std::string_view text);

}  // namespace nncv::text
