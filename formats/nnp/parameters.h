// Parameter values, in the three encodings that nnabla has for them.
#pragma once

#include "formats/nnp/text_message.h"

namespace nncv::nnp {

struct Parameter {
  std::string name;
  Tensor tensor;
  /// nnabla's `need_grad`.
  bool is_trained = true;
};
using Parameters = std::vector<Parameter>;

bool is_hdf5(std::string_view bytes);

// `file` names the bytes in errors.
Parameters read_hdf5(std::string_view bytes, std::string_view file);
Parameters read_protobuf(std::string_view bytes, std::string_view file);
bool holds_binary_network(std::string_view bytes);
/// The `parameter` fields of a text graph.
Parameters read_inline(const Message& document);

std::string write_hdf5(const Parameters& parameters);
std::string write_protobuf(const Parameters& parameters);
std::vector<Field> write_inline(const Parameters& parameters);

}  // namespace nncv::nnp
