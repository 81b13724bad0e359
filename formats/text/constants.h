// Tensors and attributes as a .nncv file spells them. What is written reads back with the same bits.
#pragma once

#include "formats/text/scanner.h"
#include "graph/attribute.h"

namespace nncv::text {

/// Whether a tensor is small enough for a line, and holds no NaN that "nan" or "-nan" does not stand for.
bool fits_a_line(const Tensor& tensor);

/// As in "{1, 2}".
std::string elements_text(const Tensor& tensor);
/// As in "float16[2]{1, 2}", or shorter for the commonest operands: "[0, -1]", "3", "0.5" and "true".
std::string operand_text(const Tensor& tensor);
std::string attribute_text(const Attribute::Content& content);

Tensor read_elements(Scanner& in, const Type& type);
/// Nothing if no constant comes next.
std::optional<Tensor> read_operand(Scanner& in);
Attribute::Content read_attribute(Scanner& in);

}  // namespace nncv::text
