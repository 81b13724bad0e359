// The files that hold a model's inputs and outputs: `.npy`, `.npz`, `.safetensors`, raw `.bin`, and ONNX's `.pb`,
// alone or in a folder.
#pragma once

#include "formats/io/files.h"
#include "graph/attribute.h"
#include "graph/tensors/datum.h"
#include "graph/value.h"

namespace nncv {

/// Whether a path has the extension of one.
bool is_tensor_file_name(const Path& path);

/// `values` are what the data is meant for. A folder holds a file for each, named `<role>_<position>.pb`.
/// The one array of a `.npy` or `.pb` file has no name. A raw file says too little to be read here.
std::vector<NamedDatum> read_tensor_files(const Path& path, const Values& values, std::string_view role);

/// What these values' arrays are called in a file, where no two may have one name.
Texts array_names(const Values& values);

/// The files that a result at this path consists of.
std::vector<Path> written_files(const Path& path, const Values& values);

/// Refuses a path that `write_tensor_files` could not write these values to.
void check_tensor_target(const Path& path, const Values& values);

/// Writes all or nothing. A path that ends in a slash, or is a directory, gets `output_<position>.pb` files.
void write_tensor_files(const Path& path, const Values& values, const Data& data);

}  // namespace nncv
