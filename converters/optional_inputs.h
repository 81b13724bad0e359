// Inputs that have a default value. They are weights, and so can be folded and packed, until someone may give them.
#pragma once

#include "graph/model.h"

namespace nncv {

Texts optional_input_names(const Model& model);

/// Makes the optional inputs of these names the last of the graph's inputs. Other names are passed over.
void expose_optional_inputs(Model& model, const Texts& names);

/// The reverse, for a model that was made from one whose optional inputs were all exposed.
void restore_optional_inputs(Model& model, const std::vector<OptionalInput>& optional_inputs);

/// The default of an input that has been exposed. Null for any other.
const Tensor* default_of(const Model& model, const Value& input);

/// The inputs that have no default.
Values required_inputs(const Model& model);

}  // namespace nncv
