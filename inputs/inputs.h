// Matches the data that a user gives with a model's inputs.
#pragma once

#include "graph/assumptions.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"
#include "inputs/options.h"

namespace nncv {

/// For each input of a model, what the user gives, if anything.
using GivenInputs = std::vector<std::optional<Datum>>;

/// Exposes those of a model's optional inputs that the options give by name.
void expose_given_inputs(Model& model, const InputOptions& options);

/// Refuses options for images and for tables, if no input can be one.
void expect_options_to_apply(const Model& model, const InputOptions& options);

/// Reads what `-i` gives. The result has an entry for each input, which is its default or nothing for those not given.
/// Records become one batch.
GivenInputs read_inputs(const Model& model, const InputOptions& options);
/// The same with no defaults.
GivenInputs read_given(const Model& model, const InputOptions& options);

/// A program's own arrays, in the order of the inputs. One with no name is for the first input that has none yet.
Data match_inputs(const Model& model, const std::vector<NamedDatum>& given);

/// The positions of the inputs that are not given.
Ints open_inputs(const GivenInputs& data);

}  // namespace nncv
