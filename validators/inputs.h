// Matches the data that a user gives with a model's inputs and outputs.
#pragma once

#include "graph/datum.h"
#include "graph/model.h"

namespace nncv {

/// Reads `-i [NAME=]PATH` settings. The result has an entry for each input, which is nothing for those not given.
std::vector<std::optional<Datum>> read_inputs(const Model& model, const Texts& settings);

/// Reads what a model's outputs are expected to be, in their order.
Data read_expected(const Model& model, const std::string& path);

/// The sizes that inputs give to the symbols of these values. Nothing if they give one symbol two sizes.
std::optional<Bindings> bind_symbols(const Values& inputs, const std::vector<std::optional<Datum>>& data);

}  // namespace nncv
