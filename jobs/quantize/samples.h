// The inputs on which a quantized model is calibrated and measured.
#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"
#include "inputs/options.h"

namespace nncv {

struct SampleSet {
  /// The inputs for one run each. Of a large data set, they are an even selection.
  std::vector<Data> runs;
  /// How many the user gave; 0 if they are made up.
  int64_t given_count = 0;
};

/// Reads what `-i` gives, for a core graph that has the model's inputs. An input that is not given is made up, or is
/// an error if `options.random` is off.
SampleSet read_sample_set(const Model& model, const Graph& core, const InputOptions& options);

}  // namespace nncv
