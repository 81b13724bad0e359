// Python expressions. Variables and members stand in them as marks until they have names, so no text from a model is
// ever part of one.
#pragma once

#include "graph/attribute.h"

namespace nncv::torch {

using Code = std::string;
using Codes = std::vector<Code>;

enum class Mark : char { variable = '\1', member = '\2' };

Code mark(Mark kind, int64_t number);
/// In order, and as often as they stand there.
Ints marks_in(const Code& code, Mark kind);

// These two add the parentheses that a part needs where it lands.
Code with_marks_replaced(const Code& code, Mark kind, const std::function<Code(int64_t)>& replacement);
/// Puts the parts in the places of "{}".
Code fill(std::string_view pattern, const Codes& parts);

/// Empty arguments are left out.
Code call(std::string_view function, const Codes& arguments);
Code method(const Code& object, std::string_view name, const Codes& arguments = {});
/// Empty if the value is the usual one.
Code keyword(std::string_view name, const Code& value, std::string_view usual = {});
Code joined(const Codes& items);
/// What `joined` has joined.
Codes items_of(std::string_view code);
Code tuple(const Codes& items);
Code list(const Codes& items);

Codes numerals(const Ints& numbers);
/// One number if they are all alike, as PyTorch's windows take it.
Code window_sizes(const Ints& sizes);
Code truth(bool value);
/// The shortest that gives the same value in its type.
Code literal(double value, DType dtype = DType::float32);
Code literal_of(const Tensor& one_element);

bool has_torch_type(DType dtype);
Code torch_type(DType dtype);

}  // namespace nncv::torch
