// Makes a model's inputs of records.
#pragma once

#include "inputs/inputs.h"
#include "inputs/records/samples.h"

namespace nncv {

/// Whether each record is one row of a batch, for every input.
bool are_single_rows(const Samples& samples);
/// Some such records as a batch.
std::vector<Tensor> batch_of(const Samples& samples, int64_t from, int64_t count);

/// One record, for the inputs at the positions `fed`. A pinned batch is filled with `batch` copies of the record, so
/// that no other can have a part in its result.
struct LoneRecord {
  LoneRecord(const Values& inputs, const Ints& fed, const Samples& samples, int64_t index, int64_t batch);
  std::vector<Tensor> tensors;
  /// 0 if no input has a batch.
  int64_t copies = 0;
};

/// The given inputs, with these tensors in the places that are open.
Data completed(const GivenInputs& given, const std::vector<Tensor>& fed);

/// Whether one source of records feeds all the inputs that no other source gives.
bool is_data_set(const Model& model, const InputOptions& options);
/// Visits such a data set in batches if the model declares a dynamic one, and otherwise record by record.
void for_each_batch(const Model& model, const InputOptions& options,
                    const std::function<void(const Data& inputs, int64_t records)>& visit);

}  // namespace nncv
