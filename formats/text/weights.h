// The .safetensors file beside a .nncv file.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"
#include "graph/tensors/datum.h"

namespace nncv::text {

Path weights_file(const Path& text_file);

/// Whether that file can hold a tensor of this name and type.
bool can_store(const std::string& name, DType dtype);
/// Writes no file if there are no weights.
void write_weights(const Path& text_file, const std::vector<NamedDatum>& weights);
/// That file, if nncv wrote it. A checkpoint is no part of a text that only reads it.
std::vector<Path> companions(const Path& text_file);

/// Opens the file once a weight is asked for.
class StoredWeights {
 public:
  StoredWeights(Path path, Model& model) : path_(std::move(path)), model_(model) {}

  /// The weight of this name and type. If the file lacks it, the value joins the model's `unfilled`, with an error.
  Value fill(const Value& declared);
  [[nodiscard]] bool is_used() const { return tensors_ || !model_.unfilled.empty(); }

 private:
  Value leave_unfilled(const Value& declared, Code kind, std::string message);

  Path path_;
  Model& model_;
  std::optional<std::map<std::string, Tensor>> tensors_;
};

}  // namespace nncv::text
