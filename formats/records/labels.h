#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv {

/// The names of a model's classes: one on each line, or a JSON array of them. An empty line counts as a class only if
/// that is what it takes to give one of `class_counts`. Any other number of names is an error.
Texts read_labels(const Path& path, const Ints& class_counts);

/// The names that a model has for its classes, if any.
Texts stored_labels(const Metadata& metadata);
Metadata labels_as_metadata(const Texts& labels);

}  // namespace nncv
