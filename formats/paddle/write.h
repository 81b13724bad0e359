// Writes both kinds of program. A model that was read is written as its remainders say. One that has none, as raising
// makes it, is declared from its values, whose names must all differ, and its attributes' `stored_type`.
#pragma once

#include "formats/paddle/paddle.h"

namespace nncv::paddle {

namespace proto {
class Program;
}

proto::Program program_of(const Model& model);
void write(const Model& model, const Path& path);

/// Writes a model's weights into the `.pdiparams` beside its program, unless it has none.
void write_weights(const Model& model, const Path& program);

/// What comes before a tensor's bytes in a file of weights.
std::string header_of(const Tensor& tensor);

/// A type that Paddle lacks is refused.
const ElementType& element_type_of(DType dtype);
/// A free size is -1, and an open rank counts as one free axis.
Ints declared_dims(const Type& type);

}  // namespace nncv::paddle

namespace nncv::pir {

void write(const Model& model, const Path& path);

}  // namespace nncv::pir
