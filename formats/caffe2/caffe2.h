// Caffe2's pair of NetDefs: the init net fills blobs once, and then the predict net runs.
//
// Both become one graph. Fills that list their values are its weights, and other ops of the init net come first among
// its nodes. Each write to a blob is a Value of its own. The last has the blob's name, and earlier ones are called
// "blob@1", "blob@2" and so on. A net that is an op's argument is a subgraph, which gives the op's outputs.
#pragma once

#include "formats/options.h"

namespace nncv::caffe2 {

inline constexpr std::string_view dialect = "caffe2";

/// The element type with Caffe2's number; an unknown number is refused.
DType element_type_numbered(int64_t number);
/// The same for its name, as in "FLOAT" or "int32".
DType element_type_named(std::string name);

/// The predict net's file in each form that it is stored in, if the path is its directory or its init net.
std::vector<Path> find_predict_nets(const Path& path);
/// The init net's file, if one lies beside the predict net.
std::optional<Path> find_init_net(const Path& predict_net);

/// For a search, which meets other files with such names.
bool is_main_file(const Path& file);

bool recognizes(std::string_view bytes);
Model read(const Bytes& bytes, const Path& path, const ReadOptions& options);

/// Makes an input of a blob that was taken for a weight. Returns the input, or nothing if there is no such blob.
Value expose_input(Model& model, const std::string& name);

}  // namespace nncv::caffe2
