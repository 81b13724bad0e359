// Matches the data that a user gives with a model's inputs and outputs.
#pragma once

#include "graph/datum.h"
#include "graph/model.h"
#include "validators/input_options.h"

namespace nncv {

/// Reads what `-i` gives. The result has an entry for each input, which is nothing for those not given.
/// Records become one batch.
std::vector<std::optional<Datum>> read_inputs(const Model& model, const InputOptions& options);

/// The positions of the inputs that are not given.
Ints open_inputs(const std::vector<std::optional<Datum>>& data);

/// Reads what a model's outputs are expected to be, in their order. `outputs` have their inferred types.
Data read_expected(const Model& model, const Values& outputs, const std::string& path);

/// The sizes that inputs give to the symbols of these values. Nothing if they give one symbol two sizes.
std::optional<Bindings> bind_symbols(const Values& inputs, const std::vector<std::optional<Datum>>& data);

}  // namespace nncv
