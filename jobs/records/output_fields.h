// Tells the records apart in a model's outputs.
#pragma once

#include "formats/records/results.h"
#include "graph/tensors/datum.h"
#include "graph/value.h"

namespace nncv {

using ResultFields = std::vector<ResultField>;

/// The outputs of a run with a batch of `size`, if each has a row for every sample. Else nothing.
std::optional<ResultFields> fields_of_batch(const Values& outputs, const Data& data, int64_t size);

/// The outputs of a run for one record. An output loses its first axis if that is the batch, which held `copies` of the
/// record; there are none if the model has no batch.
ResultFields fields_of_record(const Values& outputs, const Data& data, int64_t copies);

/// Some of the rows along a tensor's first axis.
Tensor rows_of(const Tensor& tensor, int64_t from, int64_t count);

}  // namespace nncv
